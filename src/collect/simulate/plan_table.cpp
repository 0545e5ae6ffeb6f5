#include "collect/simulate/plan_table.h"

#include <algorithm>
#include <cstdlib>

#include "collect/simulate/caches.h"

namespace strata::simulating {

using wire::count::Step;
using wire::count::StepKind;

void PlanTable::add_data_check(Check check, uint32_t line_size) {
  const Probe& first = probes[run_first_];
  const Probe& last = probes[run_last_];
  const Probe& next = probes[check.probe];
  auto from_last = static_cast<int64_t>(next.address - last.address);
  auto so_far = static_cast<int64_t>(last.address - first.address);
  bool is_alike = has_run_ && next.word == last.word && next.size == last.size;
  if (is_alike && from_last == 0)
    return;  // it hits, and its line is the latest already
  bool goes_on = is_alike && (so_far == 0 || (so_far < 0) == (from_last < 0)) &&
                 std::abs(so_far + from_last) + next.size <= line_size &&
                 check.probe - run_first_ <= UINT8_MAX;
  if (goes_on && so_far != 0) {
    checks.erase(checks.begin() + run_check_);
    check.covered = check.probe - run_first_ - 1;
  }
  run_first_ = goes_on ? run_first_ : check.probe;
  run_last_ = check.probe;
  run_check_ = checks.size();
  has_run_ = true;
  checks.push_back(check);
}

void PlanTable::add_probe(const Step& step, const Hierarchy& caches) {
  Plan& plan = plans.back();
  bool is_fetch = step.kind == StepKind::fetch;
  uint32_t line_size = (is_fetch ? caches.instructions : caches.data).line_size;
  // As in cachegrind, an access touches two lines at most.
  auto size = static_cast<uint8_t>(
      std::clamp<unsigned>(step.size, 1, std::min(line_size, caches.last_level.line_size)));
  uint64_t address = step.address + (is_fetch ? fetch_mark : 0) - (step.word ? 0 : plan.header);
  Check check{address, static_cast<uint32_t>(probes.size()),
              static_cast<uint16_t>(line_size - size), step.word};
  probes.push_back({address, step.kind, step.instruction, step.word, size});
  if (is_fetch) {
    checks.push_back(check);
  } else {
    add_data_check(check, line_size);
    plan.accesses += step.kind == StepKind::read ? 1 : uint64_t{1} << 32;
  }
  plan.end_check = checks.size();
  origins.back().end_probe = probes.size();
}

void PlanTable::read(const wire::count::Plans& written, const Hierarchy& caches) {
  for (size_t size = std::min<size_t>(written.size, written.steps.size()); steps_read_ < size;) {
    Step step = written.steps[steps_read_++];
    if (step.kind <= StepKind::write) {
      add_probe(step, caches);
    } else if (step.kind != StepKind::plan) {
      branches.push_back({static_cast<uint16_t>(step.address), step.kind == StepKind::taken_branch,
                          step.instruction});
      if (step.kind == StepKind::indirect_branch)
        plans.back().target_word = step.word;
      else
        ++plans.back().branches;
    } else if (plans.size() < wire::count::max_plans) {
      auto first_check = static_cast<uint32_t>(checks.size());
      auto first_probe = static_cast<uint32_t>(probes.size());
      plans.push_back(
          {.header = wire::count::header_of(plans.size(), std::max<unsigned>(step.word, 1)),
           .first_check = first_check,
           .end_check = first_check,
           .first_branch = static_cast<uint32_t>(branches.size())});
      origins.push_back({static_cast<uint32_t>(step.address), first_probe, first_probe});
      has_run_ = false;
    }
  }
}

}  // namespace strata::simulating
