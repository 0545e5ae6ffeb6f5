// The panes whose rows open and close: the functions with their callers, and the call tree.
#pragma once

#include "views/terminal/pane.h"

namespace strata::terminal {

/// What a list of functions is narrowed to.
struct Zoom {
  FunctionId function{};  ///< only what runs under it
  std::string origin;     ///< only the functions of this module or Python file
  std::string search;     ///< only the functions whose name holds this, in any case
  bool operator==(const Zoom&) const = default;
};

/// Functions by self or inclusive cost; each opens into its callers.
std::unique_ptr<Pane> function_pane(const Analysis& analysis, const Zoom& zoom);

/// The call tree from its roots, opened as far as the dearest call of `wanted`.
std::unique_ptr<Pane> top_down_pane(const Analysis& analysis, FunctionId wanted);

}  // namespace strata::terminal
