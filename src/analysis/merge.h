// Joins profiles into one.
#pragma once

#include <vector>

#include "model/profile.h"

namespace strata {

/// Metrics of one name and unit add up; the others stand side by side, on the same functions.
Profile merge(std::vector<Profile> profiles);

}  // namespace strata
