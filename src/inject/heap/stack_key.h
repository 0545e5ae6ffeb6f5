// Hashes the native stack in a few nanoseconds, by checking what it shares with the last one.
#pragma once

#include <cstdint>

#include "inject/heap/step_rules.h"

namespace strata::heap {

/// The registers of the code that called a wrapper.
struct Caller {
  uint64_t pc;
  uint64_t sp;
  uint64_t bp;

  /// `frame` is the wrapper's `__builtin_frame_address(0)`.
  static Caller of(const void* frame) {
    const auto* words = static_cast<const uint64_t*>(frame);
    return {words[1], reinterpret_cast<uint64_t>(words + 2), words[0]};
  }
};

/// Equal for equal chains of return addresses, until a module is unloaded. 0 if the stack has a
/// frame that needs the full unwinder. Call it without the agent's lock.
uint64_t native_key(const Caller& caller);

/// Call these two under the lock: after a module was unloaded, and in a child of fork.
void forget_walks();
void release_walkers();

}  // namespace strata::heap
