// A program's plans, checked and laid out for the simulator's inner loops.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "collect/simulate/geometry.h"
#include "wire/count_stream.h"

namespace strata::simulating {

/// A fetch, read or write.
struct Probe {
  uint64_t address;  ///< less the word; for a constant one, that is the header
  wire::count::StepKind kind;
  uint8_t instruction;
  uint8_t word;
  uint8_t size;
};

/// The quick test of a probe. It also covers some before it, which lie between it and the last
/// that was tested, as a run of pushes does: if both ends hit, so did they.
struct Check {
  uint64_t address;
  uint32_t probe;
  uint16_t room;  ///< see `FirstLevel::surely_hits`
  uint8_t word;
  uint8_t covered;  ///< how far back those go, among which fetches have their own checks
};

struct Branch {
  uint16_t address;  ///< predictors see only the low bits
  bool is_taken;
  uint8_t instruction;
};

struct Plan {
  uint64_t header;
  uint64_t accesses;  ///< as in `Progress`
  uint32_t first_check;
  uint32_t end_check;
  uint32_t first_branch;  ///< an indirect one follows the rest
  uint8_t branches;
  uint8_t target_word;  ///< 0 unless it ends in an indirect branch
};

class PlanTable {
 public:
  /// What the inner loops do not need of a plan.
  struct Origin {
    uint32_t trace;
    uint32_t first_probe;
    uint32_t end_probe;
  };

  std::vector<Plan> plans = std::vector<Plan>(wire::count::first_plan);
  std::vector<Origin> origins = std::vector<Origin>(wire::count::first_plan);  ///< by plan
  std::vector<Probe> probes;
  std::vector<Check> checks;
  std::vector<Branch> branches;

  /// Adds the plans that are new.
  void read(const wire::count::Plans& written, const Hierarchy& caches);

  std::span<const Probe> probes_of(size_t plan) const {
    return {probes.data() + origins[plan].first_probe, probes.data() + origins[plan].end_probe};
  }

 private:
  void add_probe(const wire::count::Step& step, const Hierarchy& caches);
  void add_data_check(Check check, uint32_t line_size);

  uint32_t steps_read_ = 0;
  // The run of data probes that the next may go on with.
  uint32_t run_first_ = 0;
  uint32_t run_last_ = 0;
  uint32_t run_check_ = 0;  // of the last
  bool has_run_ = false;
};

}  // namespace strata::simulating
