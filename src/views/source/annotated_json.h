// Annotated source and instructions, for programs.
#pragma once

#include <string>
#include <vector>

#include "views/source/annotation.h"

namespace strata {

std::string annotated_json(const Selection& selection, const CallGraph& graph,
                           const std::vector<Listing>& listings, bool has_inclusive,
                           const std::vector<std::string>& warnings);

}  // namespace strata
