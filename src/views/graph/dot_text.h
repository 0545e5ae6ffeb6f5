// A call graph in Graphviz's language.
#pragma once

#include <string>

#include "views/exports/exporters.h"

namespace strata {

Result<std::string> dot_text(const ExportRequest& request);

}  // namespace strata
