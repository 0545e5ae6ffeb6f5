// Follows GCC's libgomp through the functions that the compiler's code calls.
#include <optional>
#include <string_view>

#include "inject/common/loaded_modules.h"
#include "inject/common/quick_clock.h"
#include "inject/common/redirect.h"
#include "inject/openmp/locks.h"
#include "inject/openmp/runtimes.h"
#include "inject/openmp/tallies.h"
#include "inject/openmp/teams.h"

namespace strata::agent::openmp {
namespace {

constinit thread_local uint32_t unmeasured_starts = 0;

std::optional<Entry> entry_named(std::string_view name) {
  auto is = [&](auto... names) { return ((name == names) || ...); };
  if (name.starts_with("GOMP_parallel_loop_") || name.starts_with("GOMP_parallel_sections") ||
      is("GOMP_parallel", "GOMP_parallel_start"))
    return name.ends_with("_start") ? Entry::parallel_start : Entry::parallel;
  if (is("GOMP_parallel_reductions"))
    return Entry::parallel_reductions;
  if (is("GOMP_parallel_end"))
    return Entry::parallel_end;
  if (is("GOMP_barrier", "GOMP_barrier_cancel", "GOMP_loop_end", "GOMP_loop_end_cancel",
         "GOMP_sections_end", "GOMP_sections_end_cancel", "GOMP_single_copy_end",
         "GOMP_workshare_task_reduction_unregister"))
    return Entry::barrier;
  if (is("GOMP_single_copy_start"))
    return Entry::barrier_for_copy;
  if (is("GOMP_task"))
    return Entry::task;
  if (is("GOMP_taskloop", "GOMP_taskloop_ull"))
    return Entry::task_loop;
  if (is("GOMP_taskwait", "GOMP_taskwait_depend", "GOMP_taskgroup_end"))
    return Entry::task_wait;
  if (is("GOMP_critical_start", "GOMP_atomic_start"))
    return Entry::global_lock;
  if (is("GOMP_critical_name_start", "omp_set_lock", "omp_set_lock_", "omp_set_nest_lock",
         "omp_set_nest_lock_"))
    return Entry::lock;
  if (is("omp_test_lock", "omp_test_lock_", "omp_test_nest_lock", "omp_test_nest_lock_"))
    return Entry::test_lock;
  if (is("GOMP_ordered_start") ||
      (name.ends_with("_next") &&
       (name.starts_with("GOMP_loop_ordered_") || name.starts_with("GOMP_loop_ull_ordered_"))))
    return Entry::ordered;
  if (is("GOMP_teams_reg", "GOMP_target", "GOMP_target_ext"))
    return Entry::unmeasured;
  return is_iteration_wait(name) ? std::optional(Entry::iteration_wait) : std::nullopt;
}

void join(Team& team) {
  const TeamQueries& queries = *launch_of(team).queries;
  join_team(team, queries.member(), queries.size());
}

void arrive() {
  if (Member* member = current_member())
    member->turn_to(Activity::barrier, now());
}

void run_body(Team* team) {
  Launch launch = launch_of(*team);
  join(*team);
  launch.body(launch.data);
  arrive();
}

/// Before GCC 4.9 the opening thread starts the team, calls the body itself and ends the team.
uint64_t open_region(const Binding& binding, Call& call) {
  auto* body = reinterpret_cast<void (*)(void*)>(call.arguments[0]);
  auto* data = reinterpret_cast<uint64_t*>(call.arguments[1]);
  uint64_t first_word = binding.entry == Entry::parallel_reductions ? *data : 0;
  Team* team = open_team({first_word, body, data, &binding.queries});
  if (team) {
    call.arguments[0] = reinterpret_cast<uint64_t>(run_body);
    call.arguments[1] = reinterpret_cast<uint64_t>(team);
  }
  uint64_t result = call.pass_to(binding.original);
  if (binding.entry != Entry::parallel_start)
    close_team(team);
  else if (team)
    join(*team);
  else
    ++unmeasured_starts;
  return result;
}

uint64_t end_region(const Binding& binding, const Call& call) {
  if (unmeasured_starts > 0) {
    --unmeasured_starts;
    return call.pass_to(binding.original);
  }
  arrive();
  uint64_t result = call.pass_to(binding.original);
  close_team(current_team());
  return result;
}

uint64_t pass_barrier(const Binding& binding, const Call& call) {
  arrive();
  uint64_t result = call.pass_to(binding.original);
  if (Member* member = current_member()) {
    // The thread that is to provide the copy reaches the barrier later.
    if (binding.entry == Entry::barrier_for_copy && result == 0)
      member->turn_to(Activity::work, now());
    else
      member->leave_barrier(call.place(), now());
  }
  return result;
}

uint64_t pass_as(Activity activity, const Binding& binding, const Call& call) {
  Member* member = current_member();
  if (!member || member->activity() == activity)
    return call.pass_to(binding.original);
  Activity before = member->activity();
  member->turn_to(activity, now());
  uint64_t result = call.pass_to(binding.original);
  if (current_member())
    member->turn_to(before, now());
  return result;
}

/// A task may run within any wait, and is work there.
void follow_task(Call& call) {
  if (uint64_t thunk = thunk_for(call.arguments[0], Entry::task_body))
    call.arguments[0] = thunk;
  else
    count_missed();
}

uint64_t take_lock(uint64_t lock, const Binding& binding, const Call& call) {
  request_lock();
  uint64_t result = call.pass_to(binding.original);
  acquire_lock(lock, call.place());
  return result;
}

uint64_t test_lock(const Binding& binding, const Call& call) {
  uint64_t result = call.pass_to(binding.original);
  if (static_cast<int>(result) != 0)
    acquire_lock(call.arguments[0], call.place());
  return result;
}

}  // namespace

void watch_gomp(const void* library) {
  auto query = [&](std::string_view name) {
    return reinterpret_cast<int (*)()>(library_export(library, name).start);
  };
  TeamQueries queries{query("omp_get_thread_num"), query("omp_get_num_threads")};
  if (!queries.member || !queries.size)
    return;
  redirect(library, [&](std::string_view name, uint64_t original) -> uint64_t {
    std::optional<Entry> entry = entry_named(name);
    return entry ? thunk_for(original, *entry, &queries) : 0;
  });
}

uint64_t call_gomp(const Binding& binding, Call& call) {
  switch (binding.entry) {
    case Entry::parallel:
    case Entry::parallel_reductions:
    case Entry::parallel_start:
      return open_region(binding, call);
    case Entry::parallel_end:
      return end_region(binding, call);
    case Entry::barrier:
    case Entry::barrier_for_copy:
      return pass_barrier(binding, call);
    case Entry::task:
      follow_task(call);
      return call.pass_to(binding.original);
    case Entry::task_loop:
      follow_task(call);
      return pass_as(Activity::tasks, binding, call);
    case Entry::task_body:
      return pass_as(Activity::work, binding, call);
    case Entry::task_wait:
      return pass_as(Activity::tasks, binding, call);
    case Entry::lock:
      return take_lock(call.arguments[0], binding, call);
    case Entry::global_lock:
      return take_lock(binding.original, binding, call);
    case Entry::ordered:
      return take_lock(reinterpret_cast<uint64_t>(current_team()), binding, call);
    case Entry::test_lock:
      return test_lock(binding, call);
    case Entry::unmeasured:
      note_teams_or_target();
      [[fallthrough]];
    default:
      return call.pass_to(binding.original);
  }
}

}  // namespace strata::agent::openmp
