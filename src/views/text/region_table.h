// The tables of a program's OpenMP regions, and of where their threads wait.
#pragma once

#include <string>

#include "views/text/text_view.h"

namespace strata {

/// Empty if no region was measured. The brief form has the longest few regions alone.
std::string region_table(const TextView& view, bool is_brief = false);

}  // namespace strata
