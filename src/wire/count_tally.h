// The simulated events of one `Counts`. Those of caches and those of branches take a slot each.
#pragma once

#include <array>
#include <cstdint>

#include "wire/count_thread.h"

namespace strata::wire::count {

constexpr uint32_t max_counters = 1U << 24;

/// Misses are few, so they are added to the top frame as they happen, and passed down when it ends.
struct CacheFrame {
  uint64_t clock;  ///< what it was at `Frame::entered`, had nothing but instructions come since
  uint64_t writes;
  std::array<uint32_t, branches - first_level_misses> misses;
};

struct alignas(8) BranchFrame {
  std::array<uint64_t, event_count - branches> totals;  ///< when it began
  uint64_t unused;
};

/// The inclusive costs of a node's calls that have returned, from the tally's first event on. In
/// place of reads, it has reads and writes together.
using NodeEvents = std::array<uint64_t, branches>;

template <class TallyFrame>
struct Tally {
  std::array<NodeEvents, max_nodes> nodes;
  std::array<uint64_t, max_counters> counters;  ///< see `EventSource`
  std::array<TallyFrame, max_frames> frames;
};
using CacheTally = Tally<CacheFrame>;
using BranchTally = Tally<BranchFrame>;
static_assert(sizeof(CacheTally) <= slot_size && sizeof(BranchTally) <= slot_size);

}  // namespace strata::wire::count
