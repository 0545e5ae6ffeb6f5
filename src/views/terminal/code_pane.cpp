#include "views/terminal/code_pane.h"
namespace strata::terminal {
Result<std::unique_ptr<Pane>> code_pane(const Analysis&, FunctionId, SourceFiles&, CodeLister&) { return fail("no"); }
}
