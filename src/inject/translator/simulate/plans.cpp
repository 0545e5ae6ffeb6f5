#include "inject/translator/simulate/plans.h"

#include <algorithm>

#include "inject/translator/session.h"
#include "inject/translator/simulate/stream.h"

namespace strata::translator {
namespace simulate {
namespace {

using shared::Step;
using shared::StepKind;

uint32_t next_plan = shared::first_plan;

/// The recorder sees none of it before `finish`.
class PlanWriter {
 public:
  PlanWriter(const Trace& trace, uint8_t words) : plans_(current_log().plans), size_(plans_.size) {
    add({trace.number, StepKind::plan, 0, words});
  }

  void add(const Step& step) {
    if (size_ >= plans_.steps.size() || next_plan == shared::max_plans)
      stop(Text() << "it has run more code than the simulator can hold");
    plans_.steps[size_++] = step;
  }

  uint32_t finish() {
    plans_.size.store(size_, std::memory_order_release);
    return next_plan++;
  }

 private:
  shared::Plans& plans_;
  uint32_t size_;
};

}  // namespace

uint32_t add_plan(const Trace& trace, std::span<const Step> own_steps) {
  PlanWriter plan(trace, shared::repetition_words);
  for (const Step& step : own_steps)
    plan.add(step);
  return plan.finish();
}

uint32_t add_record(const Trace& trace, const Mark& mark, const tool::Leaving& leaving) {
  constexpr uint8_t jump_size = 6;
  const shared::Simulating& simulating = session().simulating;
  uint8_t last = leaving.executed - 1;
  bool has_target = leaving.is_indirect && simulating.branches;
  PlanWriter plan(trace, mark.words + has_target);
  for (Step step : std::span(&steps[mark.first_step], mark.end_step - mark.first_step)) {
    if (leaving.is_taken && step.kind == StepKind::untaken_branch && step.instruction == last)
      step.kind = StepKind::taken_branch;
    plan.add(step);
  }
  const tool::PltStub& stub = leaving.stub;
  if (stub.pointer && simulating.cache) {
    plan.add({stub.jump, StepKind::fetch, last, 0, jump_size});
    plan.add({stub.pointer, StepKind::read, last, 0, sizeof(uint64_t)});
  }
  if (has_target) {
    plan.add({stub.pointer ? stub.jump : trace.address_at(last), StepKind::indirect_branch, last,
              mark.words});
  }
  return shared::header_of(plan.finish(), mark.words + has_target);
}

}  // namespace simulate

/// The child goes on in its parent's translations.
void tool::on_child_log(uint32_t slot) {
  if (!simulate::is_on)
    return;
  const shared::Plans& own = current_log().plans;
  shared::Plans& child = shared::slot_at<shared::Log>(session(), slot).plans;
  std::copy_n(own.steps.begin(), own.size.load(), child.steps.begin());
  child.size = own.size.load();
}

}  // namespace strata::translator
