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
  uint64_t address;
  uint16_t first_hint;  ///< see `FirstLevel`
  uint8_t line_bits;
  uint8_t word;
  int8_t word_mask;  ///< 0 if the address is constant, else -1
  uint8_t reach;     ///< its size less one
  wire::count::StepKind kind;
  uint8_t instruction;
};

struct Branch {
  uint16_t address;  ///< predictors see only the low bits
  bool is_taken;
  uint8_t instruction;
};

struct Plan {
  uint32_t first_probe;
  uint32_t first_branch;  ///< an indirect one follows the rest
  uint16_t probes;
  uint8_t branches;
  uint8_t target_word;  ///< 0 unless it ends in an indirect branch
  uint16_t reads;
  uint16_t writes;
};

struct PlanTable {
  std::vector<Plan> plans = std::vector<Plan>(wire::count::first_plan);
  std::vector<uint32_t> traces = std::vector<uint32_t>(wire::count::first_plan);  ///< by plan
  std::vector<Probe> probes;
  std::vector<Branch> branches;
  uint32_t steps_read = 0;

  /// Adds the plans that are new.
  void read(const wire::count::Plans& written, const Hierarchy& caches);

  std::span<const Probe> probes_of(const Plan& plan) const {
    return {probes.data() + plan.first_probe, plan.probes};
  }
};

}  // namespace strata::simulating
