// The pane that lists functions, each of which opens into its callers.
#pragma once

#include "views/terminal/pane.h"

namespace strata::terminal {

/// What a list of functions is narrowed to, and its order.
struct Zoom {
  FunctionId function{};  ///< only what runs under it
  std::string origin;     ///< only the functions of this module or Python file
  std::string search;     ///< only the functions whose name holds this, in any case
  bool by_inclusive = false;
  bool operator==(const Zoom&) const = default;
};

std::unique_ptr<Pane> function_pane(const Analysis& analysis, const Zoom& zoom);

}  // namespace strata::terminal
