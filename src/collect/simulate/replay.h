// Runs the records of a thread's stream through the caches and the predictor.
#pragma once

#include <map>
#include <span>

#include "collect/simulate/backlog.h"
#include "collect/simulate/predictor.h"
#include "collect/simulate/tally.h"

namespace strata::simulating {

/// What the threads of one running program share.
struct Program {
  Program(const Hierarchy& shape, const wire::count::Plans& plans)
      : caches(shape), written(plans) {}

  const Hierarchy& caches;
  const wire::count::Plans& written;
  PlanTable table;
  LastLevel last_level{caches.last_level};
  std::map<uint32_t, Tally> tallies;  ///< by the slot of their `Counts`; 0 is for the ignored
};

class Replayer {
 public:
  explicit Replayer(Program& program) : program_(program), first_level_(program.caches) {}

  /// `records` must be followed by readable memory. False if they make no sense.
  bool replay(std::span<const uint64_t> records);

 private:
  template <bool predicts>
  const uint64_t* replay_plans(const uint64_t* record, const uint64_t* end, Tally& tally);
  void predict(const Plan& plan, const uint64_t* record, Tally& tally, Progress& progress);
  void repeat(uint32_t number, const wire::count::Repetition& repetition, Tally& tally);
  void recheck(const Check& check, uint64_t address, Backlog& backlog);
  void search(const Probe& probe, uint64_t address, unsigned size, Backlog& backlog);

  Program& program_;
  uint32_t slot_ = 0;
  uint64_t now_ = 0;
  FirstLevel first_level_;
  Predictor predictor_;
};

}  // namespace strata::simulating
