// Times the waiting for locks and critical sections, and tells who held them.
#pragma once

#include <cstdint>

namespace strata::agent::openmp {

void request_lock();

/// `lock` is anything that tells one from another. Without a request before it, nothing was
/// awaited.
void acquire_lock(uint64_t lock, uint64_t place);

}  // namespace strata::agent::openmp
