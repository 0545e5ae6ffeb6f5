// Grows a call tree, so that equal children of a node are one node.
#pragma once

#include <absl/container/flat_hash_map.h>

#include "analysis/call_tree.h"

namespace strata {

class ChildIndex {
 public:
  ChildIndex(CallTree& tree, size_t expected) : tree_(tree) { first_child_.reserve(expected + 1); }

  /// The child of `parent` with the function and line of `like`. A new one has no cost.
  NodeId operator()(NodeId parent, const CallNode& like) {
    // Most nodes have one child, and that one needs no hashing.
    first_child_.resize(tree_.nodes.size());
    NodeId* child = &first_child_[index_of(parent)];
    if (*child != NodeId::root && key(parent, tree_.nodes[*child]) != key(parent, like))
      child = &later_children_[key(parent, like)];
    if (*child == NodeId::root)
      *child = tree_.nodes.add({parent, like.function, 0, 0, like.file, like.line});
    return *child;
  }

 private:
  using Key = std::pair<uint64_t, uint64_t>;
  static Key key(NodeId parent, const CallNode& node) {
    return {uint64_t{index_of(parent)} << 32 | index_of(node.function),
            uint64_t{index_of(node.file)} << 32 | node.line};
  }

  CallTree& tree_;
  std::vector<NodeId> first_child_;
  absl::flat_hash_map<Key, NodeId> later_children_;
};

}  // namespace strata
