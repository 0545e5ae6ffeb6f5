// Lays a graph out with Graphviz.
#pragma once

#include <string>
#include <string_view>

#include "base/error.h"

namespace strata {

/// Runs `dot`, which must be on the path.
Result<std::string> graphviz_svg(std::string_view graph);

}  // namespace strata
