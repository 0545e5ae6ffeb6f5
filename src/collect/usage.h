// What the kernel allows strata and charges to it.
#pragma once

#include <cstdint>

namespace strata {

/// Each thread and each file takes a descriptor. Call it after starting the program, which is to
/// keep the limit that it was given.
void allow_many_descriptors();

/// Nanoseconds, of the children that have been waited for and of their descendants.
uint64_t children_cpu_time();

}  // namespace strata
