// Times the waiting for locks and critical sections, and tells who held them.
#pragma once

#include <cstdint>

namespace strata::agent::openmp {

void request_lock();

/// `lock` is anything that tells one from another. Without a request before it, nothing was
/// awaited.
void acquire_lock(uint64_t lock, uint64_t place);

/// The same for a request that was for another iteration of an `ordered depend` loop.
void acquire_iteration(uint64_t place);

}  // namespace strata::agent::openmp
