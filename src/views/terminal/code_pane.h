// The pane that shows one function's cost by line or by instruction.
#pragma once

#include "views/source/source_files.h"
#include "views/terminal/pane.h"

namespace strata::terminal {

/// Opens on the hottest line. Fails, with the reason, if there is nothing to list.
Result<std::unique_ptr<Pane>> code_pane(const Analysis& analysis, FunctionId function,
                                        const SourceOptions& sources);

}  // namespace strata::terminal
