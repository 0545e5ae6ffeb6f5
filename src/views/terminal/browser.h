// The terminal browser: a stack of panes, and the keys that lead from one to the next.
#pragma once

#include <string>

#include "analysis/selection.h"
#include "views/source/source_files.h"

namespace strata {

/// Runs until the user quits.
Result<> browse(const Selection& selection, const std::string& title, const SourceOptions& sources);

}  // namespace strata
