// What the emitted code and the C++ behind it agree on.
#pragma once

#include <cstdint>

namespace strata::translator::count {

/// Set in `Counts::callee` for a function that toggles collection. No node has it, so the call is
/// always left to C++.
constexpr uint32_t toggle_callee = 1U << 31;

}  // namespace strata::translator::count
