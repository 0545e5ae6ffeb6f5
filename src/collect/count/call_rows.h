// Puts the nodes of a thread's reading in the profile's terms.
#pragma once

#include <vector>

#include "collect/count/image.h"
#include "collect/count/reading.h"

namespace strata::counting {

struct CallRow {
  shared::Node node;
  LocationId instruction;  ///< that made the call
  LocationId site;         ///< the same, or a line of Python
  LocationId callee;       ///< the function's entry
  LocationId place;        ///< what it adds to a stack: the same, a line of Python, or nothing
  /// The built-in that `callee` implements, which then stands between it and `site`.
  LocationId builtin;
  bool is_call;  ///< not so a jump to a function's own `.cold` part
  bool is_from_python;
  bool knows_nesting;  ///< whether the next two say anything
  bool is_nested;
  bool is_builtin_nested;

  bool is_python() const { return node.callee & shared::python_callee; }
};

/// One for each node.
std::vector<CallRow> read_calls(CodeNamer& namer, Image& image, const Reading& reading);

constexpr bool is_jump(shared::ExitKind kind) {
  using shared::ExitKind;
  return kind == ExitKind::branch || kind == ExitKind::jump || kind == ExitKind::indirect_jump;
}

}  // namespace strata::counting
