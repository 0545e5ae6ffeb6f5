// Adds up the counters of any number of processes, and turns them into a profile's rows.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <array>
#include <vector>

#include "collect/heap/history.h"
#include "model/profile.h"
#include "wire/heap.h"

namespace strata {

struct HeapSite {
  StackId stack{};
  ThreadId thread{};
  wire::Pool pool{};
};

/// What the blocks that a process still has amount to.
enum class Remains : uint8_t {
  live,    ///< it is running
  leaked,  ///< it has ended
  gone,    ///< it has run another program
};

struct TallyForm {
  bool is_snapshot = false;  ///< has `live` in place of `leaked`
  bool is_sampled = false;
  bool has_lost = false;
};

class Tally {
 public:
  /// Says how many sites are about to be added.
  void expect(size_t sites);
  void add(const HeapSite& site, const wire::SiteCounters& counters, const wire::Gauge& gauge,
           Remains remains);
  MemoryHistory& history(wire::Pool pool) { return histories_[static_cast<size_t>(pool)]; }

  /// Replaces the profile's samples, metrics, distributions and levels.
  void move_into(Profile& profile, TallyForm form) &&;

 private:
  struct Spread {
    std::array<uint64_t, wire::size_classes> sizes{};
    std::array<uint64_t, wire::lifetime_limits.size() + 1> lifetimes{};
    uint64_t smallest = UINT64_MAX;
    uint64_t largest = 0;
    uint64_t chains = 0;
    uint64_t longest_chain = 0;
  };

  /// Each is 1 more than an index, or 0.
  struct OfStack {
    uint32_t first_row = 0;
    uint32_t spread = 0;
  };

  size_t row_for(const HeapSite& site);
  void add_spread(StackId stack, const wire::SiteCounters& counters);
  static void add_distributions(Profile& profile, StackId stack, const Spread& spread);

  std::vector<Sample> rows_;
  Table<StackId, OfStack> of_stack_;
  absl::flat_hash_map<std::pair<StackId, ThreadId>, size_t> later_rows_;  // most stacks have one
  std::array<Column, 16> columns_;
  std::vector<std::pair<StackId, Spread>> spreads_;
  std::array<MemoryHistory, 2> histories_;
};

}  // namespace strata
