#include "collect/engines.h"

#include <absl/strings/str_join.h>

#include <algorithm>

#include "collect/agent/engine.h"

namespace strata {
namespace {

Result<> check_agent(const RecordPlan& plan) {
  if (!plan.follows_command())
    return fail("records only a command that strata starts");
  if (!plan.events.empty())
    return fail("cannot count events");
  if (plan.wall)
    return fail("sees only time on the CPU");
  return check_agent_can_enter(plan.program);
}

Result<Launched<int>> record_agent(const RecordPlan& plan, ProfileWriter& writer) {
  return record_with_agent(plan.program, plan.command, {plan.frequency, plan.duration}, writer);
}

/// The best first.
const std::vector<Engine>& engines() {
  static const std::vector<Engine> all = {
      {"agent", check_agent, record_agent},
  };
  return all;
}

}  // namespace

std::vector<std::string> engine_names() {
  std::vector<std::string> names = {"auto"};
  for (const Engine& engine : engines())
    names.emplace_back(engine.name);
  return names;
}

Result<Engine> choose_engine(std::string_view name, RecordPlan& plan) {
  std::vector<std::string> refusals;
  for (const Engine& engine : engines()) {
    if (name != "auto" && name != engine.name)
      continue;
    Result<> able = engine.check(plan);
    if (able)
      return engine;
    refusals.push_back(fmt::format("the {} engine {}", engine.name, able.error().message));
  }
  return fail("{}", absl::StrJoin(refusals, "; "));
}

}  // namespace strata
