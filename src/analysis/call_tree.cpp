#include "analysis/call_tree.h"

#include <algorithm>
#include <numeric>

#include "analysis/child_index.h"
#include "analysis/estimated_stacks.h"
#include "analysis/ownership.h"
#include "analysis/plumbing.h"

namespace strata {
namespace {

/// Extends chains of functions by one location at a time, leaving out what the detail hides.
class TreeBuilder {
 public:
  TreeBuilder(const Selection& selection, CallTree& tree)
      : profile_(selection.profile),
        tree_(tree),
        fold_(selection.detail.fold),
        lines_(selection.detail.lines),
        inlines_(selection.detail.inlines && profile_.arcs.empty() &&
                 !find_metric(profile_, calls_metric)) {
    if (fold_) {
      roles_ = roles(profile_);
      own_ = own_functions(profile_);
    }
  }

  NodeId extend(NodeId node, LocationId location) {
    for (const SourceFrame& frame : profile_.locations[location].frames) {
      if (frame.inlined && node != NodeId::root && !shows_inlined(frame.function))
        continue;
      node = fold_ ? folded_child(node, frame) : child(node, frame);
    }
    return node;
  }

 private:
  bool shows_inlined(FunctionId function) const { return inlines_ && (!fold_ || own_[function]); }

  Role role_at(NodeId node) const { return roles_[tree_.nodes[node].function]; }

  bool in_interpreter(NodeId node) const { return role_at(node) >= Role::plumbing; }

  NodeId before_interpreter(NodeId node) const {
    while (in_interpreter(node))
      node = tree_.nodes[node].parent;
    return node;
  }

  NodeId child(NodeId node, const SourceFrame& frame) {
    return lines_ ? children_(node,
                              {.function = frame.function, .file = frame.file, .line = frame.line})
                  : children_(node, {.function = frame.function});
  }

  NodeId folded_child(NodeId node, const SourceFrame& frame) {
    if (role_at(node) == Role::start && tree_.nodes[node].parent == NodeId::root)
      node = NodeId::root;
    switch (roles_[frame.function]) {
      case Role::python:
      case Role::builtin:
        return child(before_interpreter(node), frame);
      case Role::plumbing:
        return node == NodeId::root ? child(node, frame) : node;
      case Role::service:
        return in_interpreter(node) || role_at(node) == Role::builtin ? node : child(node, frame);
      case Role::collector:
        return role_at(node) == Role::collector ? node : child(before_interpreter(node), frame);
      case Role::nameless:
        return role_at(node) == Role::builtin || role_at(node) == Role::nameless
                   ? node
                   : child(node, frame);
      case Role::native:
      case Role::start:
        break;
    }
    return child(node, frame);
  }

  const Profile& profile_;
  CallTree& tree_;
  bool fold_;
  bool lines_;
  bool inlines_;
  Table<FunctionId, Role> roles_;
  Table<FunctionId, bool> own_;
  ChildIndex children_{tree_, profile_.stacks.size()};
};

CallTree measured_tree(const Selection& selection) {
  const Profile& profile = selection.profile;
  CallTree tree;
  TreeBuilder builder(selection, tree);
  tree.node_of.resize(profile.stacks.size());
  for (StackId id : profile.stacks.ids()) {
    const StackNode& stack = profile.stacks[id];
    tree.node_of[id] = builder.extend(tree.node_of[stack.parent], stack.location);
  }
  const std::vector<Cost>& costs = selection.metric.samples.costs;
  for (size_t row = 0; row < costs.size(); ++row)
    tree.nodes[tree.node_of[profile.samples[row].stack]].self += costs[row];
  if (Cost stackless = std::exchange(tree.nodes[NodeId::root].self, 0); stackless != 0) {
    tree.node_of[StackId::root] = tree.nodes.add({});
    tree.nodes[tree.node_of[StackId::root]].self += stackless;
  }
  return tree;
}

}  // namespace

CallTree call_tree(const Selection& selection) {
  if (!selection.has_stacks())
    return estimated_tree(selection);
  CallTree tree = measured_tree(selection);
  add_up(tree);
  return tree;
}

void add_up(CallTree& tree) {
  for (uint32_t index = tree.nodes.size() - 1; index > 0; --index) {
    CallNode& node = tree.nodes[NodeId{index}];
    node.inclusive += node.self;
    tree.nodes[node.parent].inclusive += node.inclusive;
  }
}

Children::Children(const CallTree& tree, const Profile& profile, ChildOrder order)
    : starts_(tree.nodes.size() + 2) {
  // Costs can be negative, so a subtree may hold some although they add up to nothing.
  Table<NodeId, uint8_t> costly(tree.nodes.size());
  for (uint32_t index = tree.nodes.size() - 1; index > 0; --index) {
    const CallNode& node = tree.nodes[NodeId{index}];
    if (node.self != 0 || costly[NodeId{index}]) {
      costly[NodeId{index}] = costly[node.parent] = 1;
      ++starts_[index_of(node.parent) + 2];
    }
  }
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  nodes_.resize(starts_.back());
  for (NodeId id : tree.nodes.ids()) {
    if (costly[id])
      nodes_[starts_[index_of(tree.nodes[id].parent) + 1]++] = id;
  }
  auto before = [&](NodeId left, NodeId right) {
    const CallNode& a = tree.nodes[left];
    const CallNode& b = tree.nodes[right];
    if (order == ChildOrder::by_cost && a.inclusive != b.inclusive)
      return a.inclusive > b.inclusive;
    int names = profile.functions[a.function].name.compare(profile.functions[b.function].name);
    return names != 0 ? names < 0 : left < right;
  };
  for (uint32_t index = 0; order != ChildOrder::any && index < tree.nodes.size(); ++index)
    std::sort(nodes_.begin() + starts_[index], nodes_.begin() + starts_[index + 1], before);
}

}  // namespace strata
