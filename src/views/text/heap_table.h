// A heap profile's allocation sites, with peak, churn and leaks in one table.
#pragma once

#include <string>

#include "views/text/text_view.h"

namespace strata {

// Each is empty for any other profile.

/// After the faults and the use of blocks, if the profile has those.
std::string heap_table(const TextView& view);
/// The first of those three that the profile has, for the end of a run.
std::string heap_summary(const TextView& view);

}  // namespace strata
