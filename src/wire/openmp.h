// The sums that an agent keeps for OpenMP regions, in the memory that follows its ring. They only
// grow, and the recorder reads them as they do. Times are nanoseconds, by CLOCK_MONOTONIC.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "wire/records.h"

namespace strata::wire {

using Counter = std::atomic<uint64_t>;

/// What one member of a team did in the runs of one region. The sums are as in `RegionPart`.
struct alignas(64) PartTally {
  struct Key {
    uint64_t opener;  ///< a named stack
    uint64_t body;    ///< an address, or 0
    uint32_t member;
    uint16_t team;
    uint16_t level;
    bool operator==(const Key&) const = default;
  };
  enum Sum { runs, elapsed, work, starved, starting, serial, sum_count };

  Key key;
  uint64_t body_name;  ///< the named stack of that one address
  std::atomic<uint32_t> ready;
  std::atomic<int32_t> tid;  ///< of the latest thread to be that member
  std::array<Counter, sum_count> sums;
};

/// One member's waiting at one place, for one other. The sums are as in `ThreadWait`.
struct alignas(64) WaitTally {
  struct Key {
    uint64_t place;  ///< an address, or 0
    uint64_t culprit_place;
    uint32_t part;    ///< the waiter's row
    int16_t culprit;  ///< its number in the team, or -1
    uint16_t activity;
    bool operator==(const Key&) const = default;
  };
  enum Sum { count, time, imbalance, sum_count };

  Key key;
  uint64_t place_name;
  uint64_t culprit_place_name;
  std::atomic<uint32_t> ready;
  std::atomic<int32_t> tid;  ///< the culprit's
  std::array<Counter, sum_count> sums;
};

/// What a thread's samples would say, for the time that it sleeps. A worker stays at the last
/// barrier until the next region, since it does not hear of the end.
struct alignas(64) ThreadSituation {
  std::atomic<int32_t> tid;
  std::atomic<Activity> activity;
  std::atomic<uint64_t> opener;
};

template <class Row, uint32_t Capacity>
struct TallyRows {
  static constexpr uint32_t capacity = Capacity;
  std::atomic<uint32_t> used;  ///< may pass the capacity
  std::array<Row, capacity> rows;
};

struct OpenMpTallies {
  std::atomic<uint32_t> open_regions;  ///< outermost ones
  Counter serial_since;                ///< when the last of them closed
  Counter missed;                      ///< what there was no room to measure
  std::atomic<uint32_t> has_teams_or_target;
  std::array<ThreadSituation, 4096> situations;  ///< by thread id, modulo
  TallyRows<PartTally, 1 << 16> parts;
  TallyRows<WaitTally, 1 << 17> waits;
};

}  // namespace strata::wire
