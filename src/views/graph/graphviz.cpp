#include "views/graph/graphviz.h"

#include "base/subprocess.h"

namespace strata {

Result<std::string> graphviz_svg(std::string_view graph) {
  Result<ProgramOutput> dot = run_program({"dot", "-Tsvg"}, graph, Complaints::shown);
  if (!dot) {
    return fail(
        "cannot run Graphviz's dot: {}; install graphviz, or see the call graph in strata view",
        dot.error().message);
  }
  if (dot->wait_status != 0)
    return fail("Graphviz could not lay the graph out; try fewer --nodes");
  return std::move(dot->text);
}

}  // namespace strata
