#include "views/terminal/pane.h"

#include "analysis/names.h"
#include "analysis/units.h"
#include "base/printable.h"

namespace strata::terminal {

Analysis::Analysis(const Selection& chosen)
    : selection(chosen),
      graph(call_graph(chosen)),
      neighbours(strata::neighbours(graph)),
      tree(call_tree(chosen)),
      children(tree, chosen.profile) {}

Span Analysis::share(Cost cost) const {
  double part = percent(cost, graph.total);
  if (cost == 0)
    return {std::string(8, ' ')};
  return {fmt::format("{:6.1f}% ", part), part >= 20  ? Style::hot
                                          : part >= 5 ? Style::warm
                                                      : Style::plain};
}

Span Analysis::origin_of(FunctionId function) const {
  return {fmt::format(" {:<16.16} ", printable(origin(selection.profile, function))), Style::faint};
}

Span Analysis::name_of(FunctionId function) const {
  const Function& named = selection.profile.functions[function];
  Style style = named.language == Language::python   ? Style::python
                : named.language == Language::kernel ? Style::kernel
                                                     : Style::plain;
  return {short_name(named), style};
}

}  // namespace strata::terminal
