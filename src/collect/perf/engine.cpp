#include "collect/perf/engine.h"

#include "collect/perf/access.h"
#include "collect/perf/recorder.h"
#include "collect/perf/targets.h"

namespace strata {

Result<> check_perf_engine(const RecordPlan& plan) {
  if (plan.wall)
    return fail("sees only time on the CPU");
  TRY(check_perf_permitted());
  return check_target(plan);
}

Result<Launched<int>> record_with_perf(const RecordPlan& plan, ProfileWriter& writer) {
  return record_kernel_events(plan, TRY(sources_for(plan, false)), nullptr, writer);
}

Result<> check_events_exist(const RecordPlan& plan) {
  if (!plan.events.empty() && check_perf_permitted())
    TRY(sources_for(plan, false));
  return {};
}

}  // namespace strata
