#include "collect/mpi/recording.h"

#include <fcntl.h>

#include <algorithm>

#include "collect/mpi/host_clock.h"
#include "symbols/held_files.h"

namespace strata {
namespace {

// Reading a profile takes memory for each row, so a job's ranks share a budget.
constexpr int64_t job_budget = 4'000'000;
constexpr int64_t least_budget = 4'000;
constexpr int64_t greatest_budget = 500'000;
/// After this long, naming costs less than a hundredth of the run.
constexpr int64_t time_without_names = 60'000'000'000;

}  // namespace

void MpiRecording::join(ProcessId id, int32_t rank, int32_t size, std::string name) {
  // A script may run several jobs, which not every launcher names.
  auto job = std::ranges::find_if(jobs_, [&](const Job& each) {
    return each.given_name == name && each.size == size && !each.ranks.contains(rank);
  });
  if (job == jobs_.end())
    job = jobs_.insert(job, {name, size});
  job->ranks.insert(rank);
  auto earlier =
      std::count_if(jobs_.begin(), job, [&](auto& each) { return each.given_name == name; });

  Process& process = builder.profile().processes[id];
  process.rank = rank;
  process.job_size = size;
  process.job = earlier == 0 ? name : fmt::format("{}#{}", name, earlier + 1);
  process.host = host_name();
  builder.profile().clock_readings.push_back(read_host_clock(id, started_));
}

uint64_t MpiRecording::budget(int32_t job_size) const {
  return budget_.value_or(std::clamp(job_budget / job_size, least_budget, greatest_budget));
}

Sleepers& MpiRecording::sleepers() {
  if (!sleepers_)
    sleepers_.emplace(builder, stacks);
  return *sleepers_;
}

void MpiRecording::look_for_sleepers(int64_t now) {
  if (sleepers_)
    sleepers_->look(now);
}

bool MpiRecording::defer_names(int64_t now) {
  if (!(is_rank_ || ranks_run()) || now > time_without_names)
    return false;
  for (const auto& modules = builder.profile().modules; modules_held_ < modules.size();) {
    const Module& module = modules[ModuleId{modules_held_++}];
    if (Descriptor file(open(module.path.c_str(), O_PATH | O_CLOEXEC)); file)
      hold_file(module, std::move(file));
  }
  return true;
}

void MpiRecording::conclude() {
  const Profile& profile = builder.profile();
  auto is_partial = [](const Job& job) { return std::cmp_less(job.ranks.size(), job.size); };
  if (std::ranges::any_of(jobs_, is_partial) && !is_rank_) {
    builder.note("mpi-hosts",
                 "Ranks on other hosts are out of this strata's reach. To record them too, run: "
                 "mpirun ... strata record -o DIR -- PROGRAM");
  }
  if (has_ranks() && std::ranges::count(profile.notes, "paused", &Note::kind) != 0)
    builder.note("mpi-paused", "MPI calls and waits cover the paused time too");
  if (has_ranks())
    return;
  for (FunctionId id : profile.functions.ids()) {
    if (profile.functions[id].name.starts_with("PMPI_")) {
      builder.note("mpi-unseen",
                   "The program's MPI calls were not recorded. That needs Open MPI, or MPICH or "
                   "one of its offspring, as a shared library, and an MPI_Init that returns");
      return;
    }
  }
}

}  // namespace strata
