#include "collect/simulate/tally.h"

#include <utility>

namespace strata::simulating {

using wire::count::StepKind;

Simulated Tally::take(const PlanTable& table) {
  Simulated taken;
  for (size_t number = 0; number < table.plans.size(); ++number) {
    if (runs[number] == 0)
      continue;
    uint64_t times = std::exchange(runs[number], 0);
    const Plan& plan = table.plans[number];
    auto add = [&](uint8_t instruction, unsigned event, uint64_t count) {
      if (count)
        taken.own.push_back(
            {table.origins[number].trace, instruction, static_cast<Event>(event), count});
    };
    for (const Probe& probe : table.probes_of(number)) {
      auto kind = static_cast<unsigned>(probe.kind);
      if (probe.kind != StepKind::fetch)
        add(probe.instruction, probe.kind == StepKind::read ? reads : writes, times);
      Misses missed = std::exchange(misses[&probe - table.probes.data()], {});
      add(probe.instruction, first_level_misses + kind, missed.first_level);
      add(probe.instruction, last_level_misses + kind, missed.last_level);
    }
    for (uint32_t i = 0; i < plan.branches + (plan.target_word ? 1U : 0U); ++i) {
      uint8_t instruction = table.branches[plan.first_branch + i].instruction;
      add(instruction, i < plan.branches ? branches : indirect_branches, times);
      add(instruction, i < plan.branches ? branch_misses : indirect_misses,
          std::exchange(mispredictions[plan.first_branch + i], 0));
    }
  }
  for (std::vector<int64_t>& column : taken.inclusive)
    column.resize(node_count_);
  for (uint32_t node = 0; node < node_count_; ++node) {
    Calls& calls = calls_[node];
    for (size_t event = 0; event < event_count; ++event) {
      int64_t in_progress = calls.open * totals[event];
      taken.inclusive[event][node] =
          std::exchange(calls.inclusive[event], -in_progress) + in_progress;
    }
  }
  return taken;
}

}  // namespace strata::simulating
