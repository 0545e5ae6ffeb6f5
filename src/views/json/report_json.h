// The report for programs: every function under its full name.
#pragma once

#include <string>

#include "analysis/selection.h"

namespace strata {

/// Nothing is folded away, whatever the selection's detail says.
std::string report_json(const Selection& selection);

}  // namespace strata
