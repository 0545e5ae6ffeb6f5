#include "views/terminal/list_pane.h"

#include <absl/strings/str_split.h>

#include "analysis/findings.h"
#include "analysis/units.h"

namespace strata::terminal {

std::unique_ptr<Pane> callers_pane(const Analysis& analysis, FunctionId function) {
  const CallGraph& graph = analysis.graph;
  auto pane = std::make_unique<ListPane>(
      fmt::format("Callers and callees of {}{}", analysis.name_of(function).text,
                  graph.estimated ? " (estimated from call counts)" : ""),
      fmt::format("  Incl.    Self {} Where            Function",
                  graph.has_calls ? "        Calls " : ""));
  auto add = [&](FunctionId other, const auto& cost, const char* lead) {
    std::string calls = fmt::format("{:>13} ", cost.calls ? format_count(*cost.calls) : "");
    pane->add({{analysis.share(cost.inclusive),
                analysis.share(cost.self),
                {graph.has_calls ? calls : ""},
                analysis.origin_of(other),
                {lead, Style::faint},
                analysis.name_of(other)}},
              other);
  };
  for (const Edge* edge : analysis.neighbours.callers[function])
    add(edge->caller, *edge, "  from ");
  pane->cursor = pane->size();
  add(function, graph.functions[function], "");
  for (const Edge* edge : analysis.neighbours.callees[function])
    add(edge->callee, *edge, "  to ");
  return pane;
}

std::unique_ptr<Pane> findings_pane(const Analysis& analysis, int width) {
  auto pane = std::make_unique<ListPane>("Findings", "");
  for (const Finding& finding : findings(analysis.selection, analysis.graph)) {
    std::string line = "*";
    for (absl::string_view word : absl::StrSplit(finding.text, ' ')) {
      if (line.size() > 1 && std::ssize(line) + std::ssize(word) >= width)
        pane->add({{{std::exchange(line, " ")}}}, finding.function);
      line += ' ' + std::string(word);
    }
    pane->add({{{line}}}, finding.function);
  }
  return pane;
}

std::unique_ptr<Pane> help_pane() {
  auto pane = std::make_unique<ListPane>("Keys", "");
  for (auto [keys, meaning] : std::initializer_list<std::pair<const char*, const char*>>{
           {"Up Down j k", "move; also PgUp, PgDn, Space, Home and End"},
           {"Enter + Right", "open a row: a function's callers, or in the tree its callees"},
           {"Left", "close the row, or go to its parent"},
           {"z", "zoom: only what runs under this function"},
           {"d", "zoom: only this module or Python file"},
           {"/", "search for a function; in a listing, for text (n: again)"},
           {"c", "callers and callees; Enter follows one"},
           {"a", "annotate: cost by line; Tab: by instruction; H: next hottest"},
           {"t", "the call tree, opened to this function"},
           {"f", "all findings"},
           {"s", "sort by self or by inclusive cost"},
           {"m", "next metric"},
           {"p", "fold or show plumbing"},
           {"Esc Backspace", "back"},
           {"q", "back; on the first screen, quit (Q: quit at once)"}})
    pane->add({{{fmt::format(" {:<15}", keys), Style::bold}, {meaning}}});
  return pane;
}

}  // namespace strata::terminal
