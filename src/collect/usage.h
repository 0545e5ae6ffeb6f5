// What the kernel charges to strata's children.
#pragma once

#include <cstdint>

namespace strata {

uint64_t children_cpu_time();

}  // namespace strata
