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

  Events totals{};
  SparseArray<uint64_t> runs{wire::count::max_plans};
  SparseArray<Misses> misses{max_steps};            ///< by probe
  SparseArray<uint64_t> mispredictions{max_steps};  ///< by branch

  /// A call's cost is the totals at its end less those at its start. Each takes the node's offset
  /// in bytes.
  void enter(uint32_t node) { add_totals<-1>(node); }
  void leave(uint32_t node) { add_totals<1>(node); }

  /// What was counted since the last time.
  Simulated take(const PlanTable& table);

 private:
  struct Calls {
    Events inclusive;
    int64_t open;
  };

  template <int sign>
  void add_totals(uint32_t offset) {
    uint32_t node = offset / sizeof(wire::count::Node) % wire::count::max_nodes;
    node_count_ = std::max(node_count_, node + 1);
    Calls& __restrict calls = calls_[node];
#pragma GCC unroll event_count
    for (size_t event = 0; event < event_count; ++event)
      calls.inclusive[event] += sign * totals[event];
    calls.open -= sign;
  }

  SparseArray<Calls> calls_{wire::count::max_nodes};
  uint32_t node_count_ = 0;
};

}  // namespace strata::simulating
