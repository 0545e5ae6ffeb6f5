// Finds the machine code whose cost belongs to the lines of Python that it runs.
#pragma once

#include <vector>

#include "collect/count/call_rows.h"

namespace strata::counting {

struct Evaluator {
  LocationId entry{};  ///< `none` if the thread ran no Python
  /// Its own function, and the parts that the compiler split off.
  std::vector<FunctionId> functions;
};

Evaluator find_evaluator(CodeNamer& namer, Image& image, const Reading& reading,
                         const std::vector<CallRow>& rows);

}  // namespace strata::counting
