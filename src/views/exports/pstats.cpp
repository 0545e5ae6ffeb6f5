// What cProfile dumps, for Python's pstats, SnakeViz and gprof2dot.
#include <bit>
#include <set>

#include "analysis/call_graph.h"
#include "analysis/names.h"
#include "analysis/units.h"
#include "base/printable.h"
#include "views/exports/losses.h"

namespace strata {
namespace {

/// Python's marshal format, without references, which every Python 3 reads.
class Marshal {
 public:
  void code(char type) { bytes += type; }

  void tuple(uint32_t size) {
    code('(');
    raw(size);
  }

  void text(std::string_view string) {
    code('u');
    raw(static_cast<uint32_t>(string.size()));
    bytes += string;
  }

  void number(double value) {
    code('g');
    raw(value);
  }

  /// In digits of 15 bits, least significant first.
  void integer(uint64_t value) {
    code('l');
    raw(static_cast<uint32_t>((std::bit_width(value) + 14) / 15));
    for (; value; value >>= 15)
      raw(static_cast<uint16_t>(value & 0x7fff));
  }

  std::string bytes;

 private:
  template <class Number>
  void raw(Number value) {
    bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
  }
};

/// The marshalled (file, line, name) of each function. No two may be equal.
Table<FunctionId, std::string> function_keys(const Profile& profile) {
  Table<FunctionId, std::string> keys(profile.functions.size());
  std::set<std::string_view> taken;
  for (uint32_t index = 0; index < keys.size(); ++index) {
    FunctionId id{index};
    const Function& function = profile.functions[id];
    std::string file = function.file != FileId::none ? profile.files[function.file].path
                                                     : profile.modules[function.module].path;
    std::string name = printable(full_name(function));
    if (function.kind == FunctionKind::builtin) {
      file.clear();
      name = name.starts_with('<') ? name : fmt::format("<built-in method {}>", name);
    }
    do {
      Marshal key;
      key.tuple(3);
      key.text(file.empty() ? "~" : printable(file));
      key.integer(function.line);
      key.text(name);
      keys[id] = std::move(key.bytes);
      name += fmt::format(" #{}", index);
    } while (!taken.insert(keys[id]).second);
  }
  return keys;
}

Result<> write_pstats(const ExportRequest& request, ExportOutput& output) {
  const Selection& selection = request.selection;
  CallGraph graph = call_graph(selection);
  Neighbours edges = neighbours(graph);
  Table<FunctionId, std::string> keys = function_keys(selection.profile);
  std::optional<double> seconds = seconds_per(selection.metric.unit);

  Marshal out;
  auto figures = [&](uint64_t first, uint64_t second, Cost self, Cost inclusive) {
    out.integer(first);
    out.integer(second);
    out.number(self * seconds.value_or(1));
    out.number(inclusive * seconds.value_or(1));
  };
  out.code('{');
  for (FunctionId id : by_self_cost(graph, selection.profile)) {
    const FunctionCost& cost = graph.functions[id];
    uint64_t calls = cost.calls.value_or(0);
    uint64_t primitive = calls;
    for (const Edge* edge : edges.callers[id])
      primitive -= edge->caller == id ? std::min(primitive, edge->calls.value_or(0)) : 0;
    out.bytes += keys[id];
    out.tuple(5);
    figures(primitive, calls, cost.self, cost.inclusive);
    out.code('{');
    for (const Edge* edge : edges.callers[id]) {
      if (edge->caller == FunctionId::none)
        continue;
      out.bytes += keys[edge->caller];
      out.tuple(4);
      figures(edge->calls.value_or(0), edge->calls.value_or(0), edge->self, edge->inclusive);
    }
    out.code('0');
  }
  out.code('0');
  output.write(out.bytes);

  if (!seconds)
    output.lose(fmt::format("the format has only seconds, so each second stands for 1 of {} ({})",
                            selection.metric.name, selection.metric.unit));
  if (!graph.has_calls)
    output.lose("calls were not counted, so the file says 0 for them");
  if (graph.estimated)
    output.lose("the cumulative times are estimated from the numbers of calls");
  if (selection.has_stacks())
    output.lose("the format has pairs of caller and callee, not whole stacks or lines");
  if (selection.profile.metrics.size() >
      1U + (find_metric(selection.profile, calls_metric) != nullptr))
    lose_other_metrics(selection, output);
  lose_threads(selection.profile, output);
  return {};
}

const bool registered = register_exporter(
    {"pstats", "for Python's pstats, SnakeViz and gprof2dot", ExportKind::binary, write_pstats});

}  // namespace
}  // namespace strata
