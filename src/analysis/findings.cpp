#include "analysis/findings.h"

namespace strata {

std::vector<Finding> findings(const Selection& selection, const CallGraph& /*graph*/) {
  std::vector<Finding> result;
  for (const Note& note : selection.profile.notes)
    result.push_back({.kind = note.kind, .text = note.text, .caveat = true});
  return result;
}

}  // namespace strata
