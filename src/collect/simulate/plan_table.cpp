#include "collect/simulate/plan_table.h"

#include <algorithm>
#include <bit>

#include "collect/simulate/caches.h"

namespace strata::simulating {
namespace {

using wire::count::Step;
using wire::count::StepKind;

Probe probe_of(const Step& step, const Hierarchy& caches) {
  bool is_fetch = step.kind == StepKind::fetch;
  const Geometry& geometry = is_fetch ? caches.instructions : caches.data;
  // As in cachegrind, an access touches two lines at most.
  unsigned size =
      std::clamp<unsigned>(step.size, 1, std::min(geometry.line_size, caches.last_level.line_size));
  return {.address = step.address,
          .first_hint = static_cast<uint16_t>(is_fetch ? 0 : FirstLevel::hints_per_side),
          .line_bits = static_cast<uint8_t>(std::countr_zero(geometry.line_size)),
          .word = step.word,
          .word_mask = static_cast<int8_t>(step.word ? -1 : 0),
          .reach = static_cast<uint8_t>(size - 1),
          .kind = step.kind,
          .instruction = step.instruction};
}

}  // namespace

void PlanTable::read(const wire::count::Plans& written, const Hierarchy& caches) {
  for (size_t size = std::min<size_t>(written.size, written.steps.size()); steps_read < size;) {
    Step step = written.steps[steps_read++];
    Plan& plan = plans.back();
    if (step.kind <= StepKind::write) {
      probes.push_back(probe_of(step, caches));
      ++plan.probes;
      plan.reads += step.kind == StepKind::read;
      plan.writes += step.kind == StepKind::write;
    } else if (step.kind != StepKind::plan) {
      branches.push_back({static_cast<uint16_t>(step.address), step.kind == StepKind::taken_branch,
                          step.instruction});
      if (step.kind == StepKind::indirect_branch)
        plan.target_word = step.word;
      else if (!plan.target_word)
        ++plan.branches;
    } else if (plans.size() < wire::count::max_plans) {
      plans.push_back(
          {static_cast<uint32_t>(probes.size()), static_cast<uint32_t>(branches.size())});
      traces.push_back(step.address);
    }
  }
}

}  // namespace strata::simulating
