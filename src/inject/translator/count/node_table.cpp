#include "inject/translator/count/node_table.h"

#include <algorithm>

#include "inject/translator/session.h"

namespace strata::translator::count {
namespace {

constexpr uint32_t first_index_size = 4096;
constexpr uint32_t large_index_size = 1 << 20;

}  // namespace

void NodeTable::begin(shared::Counts& counts) {
  counts_ = &counts;
  counts.node_count = shared::first_node;
  replace_index(first_index_size);
}

void NodeTable::replace_index(size_t size) {
  if (size == index_.size()) {
    std::ranges::fill(index_, 0);
  } else {
    release(index_.data(), index_.size_bytes());
    index_ = {static_cast<uint32_t*>(reserve_dense(size * sizeof(uint32_t))), size};
  }
  counts_->index = index_.data();
  counts_->index_mask = size - 1;
}

uint32_t NodeTable::add(const shared::Node& node) {
  shared::Counts& counts = *counts_;
  if (counts.node_count == shared::max_nodes)
    stop(Text() << "a thread has made more distinct calls than the translator can hold");
  counts.nodes[counts.node_count] = node;
  uint32_t unindexed = counts.node_count++;
  if (size_t{4} * counts.node_count > index_.size()) {
    replace_index((index_.size() < large_index_size ? 4 : 2) * index_.size());
    unindexed = shared::first_node;
  }
  for (; unindexed < counts.node_count; ++unindexed) {
    const shared::Node& row = counts.nodes[unindexed];
    cell_of(row.site, row.callee, row.parent) = unindexed * sizeof(shared::Node);
  }
  return (counts.node_count - 1) * sizeof(shared::Node);
}

}  // namespace strata::translator::count
