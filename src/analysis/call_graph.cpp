#include "analysis/call_graph.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "analysis/arcs.h"
#include "analysis/call_tree.h"
#include "analysis/plumbing.h"
#include "analysis/propagation.h"

namespace strata {
namespace {

/// Counts each function and edge at its outermost appearance in a stack.
void measure_stacks(CallGraph& graph, const CallTree& tree, const Profile& profile) {
  Table<FunctionId, uint32_t> function_depth(graph.functions.size());
  std::vector<uint32_t> edge_depth;
  std::vector<uint32_t> edge_path;
  absl::flat_hash_map<std::pair<FunctionId, FunctionId>, uint32_t> edge_of;
  auto enter = [&](NodeId id) {
    const CallNode& node = tree.nodes[id];
    FunctionCost& function = graph.functions[node.function];
    function.seen = true;
    function.self += node.self;
    if (function_depth[node.function]++ == 0)
      function.inclusive += node.inclusive;
    if (node.parent == NodeId::root)
      return true;
    FunctionId caller = tree.nodes[node.parent].function;
    auto [entry, added] = edge_of.try_emplace({caller, node.function}, graph.edges.size());
    if (added) {
      graph.edges.push_back({caller, node.function});
      edge_depth.push_back(0);
    }
    graph.edges[entry->second].self += node.self;
    if (edge_depth[entry->second]++ == 0)
      graph.edges[entry->second].inclusive += node.inclusive;
    edge_path.push_back(entry->second);
    return true;
  };
  auto leave = [&](NodeId id) {
    --function_depth[tree.nodes[id].function];
    if (!edge_path.empty()) {
      --edge_depth[edge_path.back()];
      edge_path.pop_back();
    }
  };
  walk(Children(tree, profile, ChildOrder::any), enter, leave);
}

/// The calls along each edge, where they were counted by arc or else by stack.
std::vector<Edge> counted_edges(const Selection& selection) {
  const Profile& profile = selection.profile;
  std::vector<Edge> edges = edges_from_arcs(selection);
  for (Edge& edge : edges)
    edge.inclusive = 0;
  const Metric* calls = find_metric(profile, calls_metric);
  for (size_t row = 0; calls && profile.arcs.empty() && row < calls->samples.costs.size(); ++row) {
    const StackNode& leaf = profile.stacks[profile.samples[row].stack];
    if (calls->samples[row] > 0)
      edges.push_back({enclosing_function(profile, profile.stacks[leaf.parent].location),
                       enclosing_function(profile, leaf.location),
                       static_cast<uint64_t>(calls->samples[row])});
  }
  return edges;
}

CallGraph graph_from_stacks(const Selection& selection) {
  CallGraph graph{.functions = Table<FunctionId, FunctionCost>(selection.profile.functions.size())};
  CallTree tree = call_tree(selection);
  measure_stacks(graph, tree, selection.profile);
  std::vector<Edge> counted = counted_edges(selection);
  graph.edges.insert(graph.edges.end(), counted.begin(), counted.end());
  combine(graph.edges);

  // A stack that leaves a component never returns to it.
  Components parts = components(graph.edges, graph.functions.size());
  std::vector<Cost> inclusive(parts.members.size());
  for (NodeId id : tree.nodes.ids()) {
    const CallNode& node = tree.nodes[id];
    uint32_t part = parts.of[node.function];
    if (node.parent == NodeId::root || parts.of[tree.nodes[node.parent].function] != part)
      inclusive[part] += node.inclusive;
  }
  list_cycles(graph, parts, inclusive);
  return graph;
}

CallGraph graph_from_arcs(const Selection& selection) {
  CallGraph graph{.total = selection.metric.total(), .edges = edges_from_arcs(selection)};
  Table<FunctionId, Cost> self = self_by_function(selection);
  graph.functions.resize(self.size());
  for (uint32_t index = 0; index < self.size(); ++index)
    graph.functions[FunctionId{index}] = {.self = self[FunctionId{index}]};
  bool measured = !selection.metric.arcs.empty();
  graph.estimated = !measured && !graph.edges.empty();
  propagate(graph, measured);
  return graph;
}

/// What the arcs say of recursion, where they tell nested calls from the others.
class Nesting {
 public:
  Nesting(const CallGraph& graph, const Selection& selection)
      : functions_(graph.functions.size(), {.is_unknown = selection.metric.nested.empty()}) {
    const auto& [profile, metric, detail] = selection;
    for (size_t row = 0; !metric.nested.empty() && row < profile.arcs.size(); ++row) {
      const Arc& arc = profile.arcs[row];
      FunctionId caller = enclosing_function(profile, arc.call_site);
      FunctionId callee = enclosing_function(profile, arc.callee);
      functions_[caller].in_callees += metric.arcs[row];
      functions_[callee].in_callees -= metric.nested[row];
      if (metric.nested[row] != 0)
        nested_edges_.insert({caller, callee});
      // Machine code of one name, such as a class's destructors, is told apart by address.
      uint64_t address = profile.locations[arc.callee].address;
      uint64_t known = address ? std::exchange(functions_[callee].entry, address) : 0;
      bool has_twin =
          known && known != address && profile.functions[callee].language != Language::python;
      functions_[callee].is_unknown |= arc.nested_calls < 0 || has_twin;
    }
  }

  /// What the outermost calls of the function spent in other calls.
  std::optional<Cost> in_callees(FunctionId id) const {
    return functions_[id].is_unknown ? std::nullopt : std::optional(functions_[id].in_callees);
  }
  bool may_nest(const Edge& edge) const {
    return functions_[edge.callee].is_unknown || nested_edges_.contains({edge.caller, edge.callee});
  }

 private:
  struct Row {
    Cost in_callees = 0;
    uint64_t entry = 0;
    bool is_unknown = false;
  };
  Table<FunctionId, Row> functions_;
  absl::flat_hash_set<std::pair<FunctionId, FunctionId>> nested_edges_;
};

/// Sites and arcs are exact where stacks were cut to a bound. Where arcs do not tell how much of a
/// recursion is nested, only stacks can.
void refine_recursion(CallGraph& graph, const Selection& selection) {
  CallGraph by_stack = graph_from_stacks(selection);
  Nesting nesting(graph, selection);
  Cost unplaced = 0;
  for (FunctionId id : by_stack.functions.ids())
    unplaced += is_overflow(selection.profile.functions[id]) ? by_stack.functions[id].self : 0;
  for (const Cycle& cycle : graph.cycles) {
    for (FunctionId member : cycle.members) {
      FunctionCost& function = graph.functions[member];
      Cost least = function.self;
      for (const Edge& edge : edges_from(graph.edges, member)) {
        if (graph.functions[edge.callee].cycle != function.cycle)
          least += edge.inclusive;
      }
      std::optional<Cost> in_callees = nesting.in_callees(member);
      Cost found = in_callees ? function.self + *in_callees : by_stack.functions[member].inclusive;
      found = std::max(least, found);
      function.estimated = !in_callees && unplaced > 0 && found < function.inclusive;
      function.inclusive = std::min(function.inclusive, found);
    }
  }
  for (Edge& edge : graph.edges) {
    uint32_t cycle = graph.functions[edge.callee].cycle;
    if (edge.caller != edge.callee && (cycle == 0 || cycle != graph.functions[edge.caller].cycle))
      continue;
    edge.inclusive = std::min(edge.inclusive, graph.functions[edge.callee].inclusive);
    std::span<const Edge> others = edges_from(by_stack.edges, edge.caller);
    auto same = std::ranges::lower_bound(others, edge.callee, {}, &Edge::callee);
    if (same != others.end() && same->callee == edge.callee && same->inclusive != 0) {
      if (nesting.may_nest(edge))
        edge.inclusive = same->inclusive;
      edge.self = edge.inclusive == same->inclusive
                      ? same->self
                      : same->self * (edge.inclusive / same->inclusive);
    }
  }
}

void count_calls(CallGraph& graph, const Selection& selection) {
  auto add = [&](FunctionId id, uint64_t calls) {
    if (calls == 0)
      return;
    graph.functions[id].calls = graph.functions[id].calls.value_or(0) + calls;
    graph.has_calls = true;
  };
  if (const Metric* metric = find_metric(selection.profile, calls_metric)) {
    Table<FunctionId, Cost> calls = self_by_function(selection.with(*metric));
    for (FunctionId id : calls.ids())
      add(id, std::llround(std::max(calls[id], 0.0)));
    return;
  }
  for (const Edge& edge : graph.edges)
    add(edge.callee, edge.calls.value_or(0));
}

void mark_seen(CallGraph& graph) {
  for (const Edge& edge : graph.edges) {
    graph.functions[edge.caller].seen |= edge.caller != FunctionId::none;
    graph.functions[edge.callee].seen = true;
  }
  for (FunctionId id : graph.functions.ids()) {
    FunctionCost& function = graph.functions[id];
    function.seen |= function.self != 0 || function.calls.has_value();
  }
}

}  // namespace

CallGraph call_graph(const Selection& selection) {
  bool arcs_measured = !selection.metric.arcs.empty();
  CallGraph graph = selection.has_stacks() && !arcs_measured ? graph_from_stacks(selection)
                                                             : graph_from_arcs(selection);
  if (selection.has_stacks() && arcs_measured)
    refine_recursion(graph, selection);
  graph.total = selection.metric.total();
  count_calls(graph, selection);
  mark_seen(graph);
  return graph;
}

std::vector<FunctionId> by_self_cost(const CallGraph& graph, const Profile& profile) {
  std::vector<FunctionId> order;
  for (uint32_t index = 0; index < graph.functions.size(); ++index) {
    if (graph.functions[FunctionId{index}].seen)
      order.push_back(FunctionId{index});
  }
  std::ranges::stable_sort(order, [&](FunctionId left, FunctionId right) {
    const FunctionCost& a = graph.functions[left];
    const FunctionCost& b = graph.functions[right];
    if (a.self != b.self)
      return a.self > b.self;
    if (a.inclusive != b.inclusive)
      return a.inclusive > b.inclusive;
    return profile.functions[left].name < profile.functions[right].name;
  });
  return order;
}

Neighbours neighbours(const CallGraph& graph) {
  std::vector<const Edge*> edges;
  edges.reserve(graph.edges.size());
  for (const Edge& edge : graph.edges)
    edges.push_back(&edge);
  std::ranges::stable_sort(edges, std::greater(), [](const Edge* edge) {
    return std::pair(edge->inclusive, edge->calls.value_or(0));
  });
  Neighbours result;
  result.callers.resize(graph.functions.size());
  result.callees.resize(graph.functions.size());
  for (const Edge* edge : edges) {
    result.callers[edge->callee].push_back(edge);
    result.callees[edge->caller].push_back(edge);
  }
  return result;
}

}  // namespace strata
