#include "collect/count/evaluator.h"

#include <absl/container/flat_hash_set.h>

namespace strata::counting {

Evaluator find_evaluator(CodeNamer& namer, Image& image, const Reading& reading,
                         const std::vector<CallRow>& rows) {
  Evaluator evaluator;
  absl::flat_hash_set<FunctionId> parts;
  absl::flat_hash_set<uint32_t> calling_exits;
  for (const CallRow& row : rows) {
    if (row.is_python() && !row.is_from_python && row.site != evaluator.entry) {
      evaluator.entry = row.site;
      parts.insert(namer.function_of(row.site));
    } else if (row.is_from_python) {
      calling_exits.insert(shared::exit_of(row.node.site));
    }
  }
  // A part is whatever it jumps to without that being a call.
  for (size_t known = 0; known != parts.size();) {
    known = parts.size();
    for (uint32_t number = 1; number < reading.exits.size(); ++number) {
      const shared::ExitRecord& exit = image.exit(number);
      if (reading.exits[number] && exit.target && is_jump(exit.kind) &&
          parts.contains(namer.function_of(image.site_of(exit))) && !calling_exits.contains(number))
        parts.insert(namer.function_of(image.start_of(exit.target)));
    }
  }
  evaluator.functions.assign(parts.begin(), parts.end());
  return evaluator;
}

}  // namespace strata::counting
