// Grows a call tree, so that equal children of a node are one node.
#pragma once

#include <absl/container/flat_hash_map.h>

#include "analysis/call_tree.h"

namespace strata {

class ChildIndex {
 public:
  ChildIndex(CallTree& tree, size_t expected) : tree_(tree) { children_.reserve(expected); }

  /// The child of `parent` with the function and line of `like`. A new one has no cost.
  NodeId operator()(NodeId parent, const CallNode& like) {
    auto [entry, added] =
        children_.try_emplace({uint64_t{index_of(parent)} << 32 | index_of(like.function),
                               uint64_t{index_of(like.file)} << 32 | like.line});
    if (added)
      entry->second = tree_.nodes.add({parent, like.function, 0, 0, like.file, like.line});
    return entry->second;
  }

 private:
  CallTree& tree_;
  absl::flat_hash_map<std::pair<uint64_t, uint64_t>, NodeId> children_;
};

}  // namespace strata
