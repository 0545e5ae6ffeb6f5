// The top of a report: what was measured, and the findings.
#pragma once

#include <string>

#include "views/text/text_view.h"

namespace strata {

/// The command, or else `file`, and the totals.
std::string heading(const TextView& view, std::string_view file);

/// The answers, each with its line of source where that is at hand, and then the caveats. Where
/// they would take more than `lines`, the lesser ones give way.
std::string findings_section(const TextView& view, size_t lines = SIZE_MAX);

/// The caveats alone, for the sections that stand without findings.
std::string caveats_section(const TextView& view);

}  // namespace strata
