// The call graph in gprof's layout.
#pragma once

#include <string>

#include "views/text/text_view.h"

namespace strata {

struct GprofGraph {
  std::string entries;  ///< from the column headings to the last rule
  std::string index;    ///< of functions by name
};

/// Times are in seconds and other costs as they are, with `decimals` digits after the point.
GprofGraph gprof_graph(const TextView& view, int decimals);

}  // namespace strata
