// Finds the files that a command will begin with, so that they are probed before it runs.
#pragma once

#include "collect/probe/plan.h"

namespace strata {

/// The program, its dynamic linker and the libraries that it names, and any file that a pattern
/// names by its path. For a script, those of its interpreter. The paths are canonical.
std::vector<std::string> files_at_start(const std::string& program, const ProbePlan& plan);

}  // namespace strata
