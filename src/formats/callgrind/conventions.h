// How strata's callgrind files say what the format has no words for.
#pragma once

#include <string_view>

namespace strata::formats {

/// The function that makes the calls whose origin is unknown.
constexpr std::string_view callgrind_unknown_caller = "[unknown caller]";
/// The `desc:` line of a file whose numbers of calls stand in for what was not measured.
constexpr std::string_view callgrind_uncounted = "Calls: not counted; the figures are of samples";

}  // namespace strata::formats
