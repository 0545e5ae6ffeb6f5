// Hashes the native stack in a few nanoseconds, by checking it against earlier ones.
#pragma once

#include <cstdint>

#include "inject/heap/caller.h"

namespace strata::heap {

/// Equal keys mean equal chains of return addresses, until a module is unloaded; one chain may have
/// a few keys. 0 if the stack has a frame that needs the full unwinder. Call it without the lock.
uint64_t native_key(const Caller& caller);

/// Call these two under the lock: after a module was unloaded, and in a child of fork.
void forget_walks();
void release_walkers();

}  // namespace strata::heap
