#include "collect/count/reading.h"

#include <algorithm>

namespace strata::counting {

namespace shared = wire::count;

Reading read_counts(const shared::Counts& counts, uint32_t exit_count) {
  Reading reading;
  uint32_t node_count = std::clamp(counts.node_count, shared::first_node, shared::max_nodes);
  reading.nodes.assign(counts.nodes.begin(), counts.nodes.begin() + node_count);
  uint64_t now = counts.total();
  for (uint32_t depth = 1; depth <= std::min(counts.depth(), shared::max_frames - 1); ++depth) {
    shared::Frame frame = counts.frames[depth];
    if (size_t node = frame.node / sizeof(shared::Node); node < node_count && frame.entered <= now)
      reading.nodes[node].inclusive += now - frame.entered;
  }
  reading.exits.assign(counts.exits.begin(),
                       counts.exits.begin() + std::min(exit_count, shared::max_exits));
  for (uint32_t i = shared::first_node; i < node_count; ++i) {
    if (const shared::Node& node = reading.nodes[i];
        !shared::is_folded(node.parent) && (node.parent >= i || node.context > i))
      reading.nodes[i] = {.site = shared::folded_site, .parent = shared::no_context};
  }
  return reading;
}

Reading since(const Reading& earlier, Reading later) {
  for (size_t i = 0; i < std::min(earlier.exits.size(), later.exits.size()); ++i)
    later.exits[i] -= earlier.exits[i];
  for (size_t i = 0; i < std::min(earlier.nodes.size(), later.nodes.size()); ++i) {
    later.nodes[i].calls -= earlier.nodes[i].calls;
    later.nodes[i].inclusive -= earlier.nodes[i].inclusive;
  }
  return later;
}

}  // namespace strata::counting
