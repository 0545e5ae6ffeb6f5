// Divides one thread's time in one run of a region into work and waiting.
#pragma once

#include <array>
#include <atomic>

#include "wire/openmp.h"

namespace strata::agent::openmp {

using wire::Activity;

/// The last member to have stopped working at a barrier, and what it had done since the one before.
/// Members that arrive together may mix their values, which are then alike.
struct alignas(64) Arrival {
  std::atomic<int32_t> member;
  std::atomic<int32_t> tid;
  std::atomic<uint64_t> time;
  std::atomic<uint64_t> work;
  std::atomic<uint64_t> running;  ///< the work, less the time without a processor
};

/// One member may be a barrier ahead of another, but never two.
using Arrivals = std::array<Arrival, 2>;

struct Culprit {
  int32_t member = -1;
  int32_t tid = 0;
  uint64_t place = 0;
};

/// Only its own thread uses it, until the region's end. Places are addresses within a call, or 0.
class alignas(64) Member {
 public:
  void begin(wire::PartTally& part, Arrivals& arrivals, int32_t tid, uint64_t opened,
             uint64_t time);

  Activity activity() const { return activity_; }
  Culprit as_culprit(uint64_t place) const { return {number_, tid_, place}; }

  /// It may turn from a barrier to a task and back.
  void turn_to(Activity activity, uint64_t time);

  void leave_barrier(uint64_t place, uint64_t time);
  /// The thread of member 0 does this for all at the region's end, of which the others do not hear.
  void end(uint64_t opened, uint64_t time) const;

  void wait_for_lock(uint64_t place, const Culprit& holder, uint64_t from, uint64_t to);

 private:
  void account(uint64_t time);
  void settle_barrier(uint64_t place, uint64_t time);
  void add_wait(Activity activity, uint64_t place, const Culprit& culprit, uint64_t time,
                uint64_t imbalance = 0);

  wire::PartTally* part_;
  Arrivals* arrivals_;
  uint64_t since_;
  uint64_t last_arrival_;
  // These three count from the last barrier.
  uint64_t work_;
  uint64_t running_;
  uint64_t at_barrier_;
  int32_t tid_;
  int16_t number_;
  uint8_t barriers_;
  Activity activity_;
};

}  // namespace strata::agent::openmp
