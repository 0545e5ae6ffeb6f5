// The part of simulation that waits on memory: the last-level cache, and the costs of calls.
//
// It is put off and done in batches, so that what it needs has been fetched meanwhile.
#pragma once

#include <array>
#include <cstdint>

#include "collect/simulate/caches.h"
#include "collect/simulate/tally.h"

namespace strata::simulating {

/// The events that need no cache, counted since a `Backlog` began. Each word holds two, the first
/// in its low half.
struct Progress {
  uint64_t accesses;  ///< reads and writes
  uint64_t branches;  ///< all, and the mispredicted
  uint64_t indirect_branches;
};

class Backlog {
 public:
  Backlog(const PlanTable& table, LastLevel& last_level, Tally& tally)
      : probes_(table.probes.data()), last_level_(last_level), tally_(tally) {}

  /// Of the first level.
  void add_miss(const Probe& probe, uint64_t address) {
    address &= ~fetch_mark;
    last_level_.prefetch(address);
    __builtin_prefetch(&probe);
    __builtin_prefetch(&tally_.misses[&probe - probes_], 1);
    misses_[miss_count_++] = {&probe, address};
    if (miss_count_ == capacity)
      clear();
  }

  /// A call of the node at that offset begins, or with `ends` it ends.
  void add_call(uint32_t node, bool ends, const Progress& progress) {
    Tally::Calls& calls = tally_.calls_at(node);
    __builtin_prefetch(&calls, 1);
    __builtin_prefetch(&calls.open, 1);
    Moments& moments = moments_[ends];
    moments.rows[moments.count++] = {&calls, progress, miss_count_};
    if (moments.count == capacity)
      clear();
  }

  /// Brings the tally up to date.
  void finish(const Progress& progress);

 private:
  static constexpr size_t capacity = 64;

  struct Miss {
    const Probe* probe;
    uint64_t address;
  };
  struct Moment {
    Tally::Calls* calls;
    Progress progress;
    size_t misses;  ///< how many of `misses_` came before it
  };
  struct Moments {
    std::array<Moment, capacity> rows;
    size_t count = 0;
  };

  void clear();

  const Probe* probes_;
  LastLevel& last_level_;
  Tally& tally_;
  std::array<Miss, capacity> misses_;
  size_t miss_count_ = 0;
  std::array<Moments, 2> moments_;
};

}  // namespace strata::simulating
