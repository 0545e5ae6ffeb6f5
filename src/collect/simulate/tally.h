// The events of one thread's `Counts`, as the simulator adds them up.
#pragma once

#include <algorithm>
#include <cstdint>

#include "collect/simulate/events.h"
#include "collect/simulate/plan_table.h"
#include "collect/simulate/sparse_array.h"
#include "wire/count_thread.h"

namespace strata::simulating {

class Tally {
 public:
  static constexpr size_t max_steps = std::tuple_size_v<decltype(wire::count::Plans::steps)>;

  struct Misses {
    uint64_t first_level;
    uint64_t last_level;
  };
  struct Calls {
    Events inclusive;  ///< less the totals at the start of each open call
    int64_t open;
  };

  Events totals{};
  SparseArray<uint64_t> runs{wire::count::max_plans};
  SparseArray<Misses> misses{max_steps};            ///< by probe
  SparseArray<uint64_t> mispredictions{max_steps};  ///< by branch

  /// By the node's offset in bytes.
  Calls& calls_at(uint32_t offset) {
    uint32_t node = offset / sizeof(wire::count::Node) % wire::count::max_nodes;
    node_count_ = std::max(node_count_, node + 1);
    return calls_[node];
  }

  /// What was counted since the last time.
  Simulated take(const PlanTable& table);

 private:
  SparseArray<Calls> calls_{wire::count::max_nodes};
  uint32_t node_count_ = 0;
};

}  // namespace strata::simulating
