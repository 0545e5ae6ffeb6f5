// A heap profile's allocation sites, with peak, churn and leaks in one table.
#pragma once

#include <string>

#include "views/text/text_view.h"

namespace strata {

/// Empty for any other profile.
std::string heap_table(const TextView& view);

}  // namespace strata
