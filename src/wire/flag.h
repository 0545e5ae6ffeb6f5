// Yes or no, in memory that the profiled program can write to.
#pragma once

#include <cstdint>

namespace strata::wire {

/// Any value but 0 means yes. A `bool` that holds neither 0 nor 1 cannot safely be read.
using Flag = uint8_t;

}  // namespace strata::wire
