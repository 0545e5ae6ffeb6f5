// Finds the machine code whose cost belongs to Python's frames: the evaluator, and any C function
// that has a built-in inlined.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <vector>

#include "collect/count/call_rows.h"

namespace strata::counting {

/// For each of those functions and each part that the compiler split off, the instruction that
/// keeps whatever cost no Python frame has.
using PythonHosts = absl::flat_hash_map<FunctionId, LocationId>;

PythonHosts find_python_hosts(CodeNamer& namer, Image& image, const Reading& reading,
                              const std::vector<CallRow>& rows);

}  // namespace strata::counting
