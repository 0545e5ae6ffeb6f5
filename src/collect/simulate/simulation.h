// Follows the streams of a session on a thread of its own, while the program runs.
#pragma once

#include <cstdint>
#include <memory>

#include "collect/simulate/plan.h"
#include "model/builder.h"
#include "wire/count_session.h"

namespace strata::simulating {

/// Without `cache` or `branches`, it does nothing.
class Simulation {
 public:
  /// Before the program starts. From then on the program waits for it whenever it is behind.
  Simulation(wire::count::Session& session, const SimulationPlan& plan);
  ~Simulation();

  /// Once the program has been forked.
  void start();

  /// The events of the `Counts` in that slot since the last time, up to this moment.
  Simulated take(uint32_t slot, bool is_last);
  /// The process of the log with that serial is gone.
  void forget(uint32_t serial);

  void add_notes(ProfileBuilder& builder) const;

 private:
  class Follower;
  std::unique_ptr<Follower> follower_;
};

}  // namespace strata::simulating
