#include "collect/agent/engine.h"

#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <list>

#include "base/clock.h"
#include "collect/agent/followed_process.h"
#include "collect/agent/library.h"
#include "collect/background_namer.h"
#include "collect/control/steered_run.h"
#include "collect/waiting/wall_sampler.h"

namespace strata {
namespace {

constexpr int milliseconds_between_drains = 10;
constexpr int milliseconds_beside_busy_ranks = 50;
/// Large teams in many regions are read less often, so that the file grows slowly.
constexpr int64_t time_per_tally_row = second / 500;

int64_t tick_rate() {
  timespec tick{};
  clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
  return (second + tick.tv_nsec / 2) / tick.tv_nsec;
}

std::string by_tick(int64_t rate) {
  return fmt::format("sampled at {} Hz by the kernel's tick", rate);
}

class Recorder {
 public:
  Recorder(Profile& profile, const SamplingPlan& plan, int64_t started, pid_t command,
           AgentListener& listener, ProfileWriter& writer)
      : profile_(profile),
        plan_(plan),
        listener_(listener),
        builder_(profile),
        wall_(plan.wall ? std::make_unique<WallSampler>(builder_, command, true, started)
                        : nullptr),
        recording_{builder_,          CpuLedger(builder_, period()),
                   Caveats(builder_), period(),
                   started,           MpiRecording(builder_, plan.mpi_calls, started)},
        run_(
            builder_, writer, 0, started, [this] { settle(true); }, [this] { restart(); }) {}

  /// Returns when the program ends, the planned time is up or the file cannot be written.
  Result<> follow(Child& child);

 private:
  uint64_t period() const { return second / plan_.frequency; }
  Result<Descriptor> choose_clock();
  void drain();
  void settle(bool is_asked);
  void restart();
  void describe_ranks_rate();
  Result<> finish(bool child_ended, BackgroundNamer& namer);

  Profile& profile_;
  const SamplingPlan& plan_;
  AgentListener& listener_;
  ProfileBuilder builder_;
  std::unique_ptr<WallSampler> wall_;
  Recording recording_;
  SteeredRun run_;
  std::list<FollowedProcess> processes_;
  int64_t next_tallies_ = 0;
};

Result<Descriptor> Recorder::choose_clock() {
  Result<Descriptor> perf = probe_perf_timers();
  recording_.has_perf = perf.has_value();
  recording_.ranks_have_perf = plan_.is_frequency_chosen;
  recording_.random.seed(recording_.started);
  if (perf) {
    profile_.run.method = fmt::format("sampled at {} Hz by perf timer", plan_.frequency);
    return perf;
  }
  int64_t rate = std::min(tick_rate(), plan_.frequency);
  profile_.run.method = by_tick(rate);
  if (rate < plan_.frequency) {
    builder_.note("sampling-rate",
                  fmt::format("Perf events are not permitted here ({}), so samples came at the "
                              "kernel's tick rate of {} Hz, not {} Hz",
                              perf.error().message, rate, plan_.frequency));
  }
  return perf;
}

void Recorder::describe_ranks_rate() {
  if (recording_.mpi.has_ranks() && !recording_.ranks_have_perf)
    profile_.run.method = "MPI ranks " + by_tick(std::min(tick_rate(), plan_.frequency));
}

void Recorder::drain() {
  profile_.run.duration = recording_.elapsed = monotonic_now() - recording_.started;
  for (AgentLink& link : listener_.accept_links())
    processes_.emplace_back(recording_, std::move(link));
  processes_.remove_if([](FollowedProcess& process) { return !process.drain(); });
  if (wall_)
    wall_->sample([this](int32_t pid, int32_t tid, StackId stack) {
      auto process = std::ranges::find(processes_, pid, &FollowedProcess::pid);
      return process == processes_.end() ? stack : process->place_sleeper(tid, stack);
    });
  else
    recording_.mpi.look_for_sleepers(recording_.elapsed);
}

void Recorder::settle(bool is_asked) {
  for (FollowedProcess& process : processes_) {
    if (MpiRank* rank = process.rank())
      rank->settle();
  }
  describe_ranks_rate();
  recording_.ledger.settle(recording_.elapsed, false);
  if (is_asked || recording_.elapsed >= next_tallies_) {
    for (FollowedProcess& process : processes_)
      process.read_tallies();
    auto rows = static_cast<int64_t>(profile_.region_parts.size() + profile_.thread_waits.size());
    next_tallies_ = recording_.elapsed + rows * time_per_tally_row;
  }
  if (wall_)
    wall_->settle();
}

void Recorder::restart() {
  recording_.mpi.rows.calls.restart();
  recording_.mpi.rows.transfers.restart();
  for (FollowedProcess& process : processes_) {
    if (MpiRank* rank = process.rank())
      rank->restart();
  }
}

Result<> Recorder::follow(Child& child) {
  Result<Descriptor> perf_hooks = choose_clock();
  BackgroundNamer namer(builder_);
  while (true) {
    bool child_ended = child.wait(0).has_value();
    drain();
    if (!run_.serve() || child_ended ||
        (plan_.duration && recording_.elapsed > *plan_.duration * second))
      return finish(child_ended, namer);
    if (!recording_.mpi.defer_names(recording_.elapsed))
      namer.exchange();
    for (FollowedProcess& process : processes_)
      process.tend_timers();
    if (run_.is_save_due()) {
      settle(false);
      TRY(run_.save());
    } else if (recording_.mpi.has_many_rows()) {
      TRY(run_.save());
    }
    std::array<pollfd, 2> sources{{{child.descriptor(), POLLIN}, {listener_.descriptor(), POLLIN}}};
    bool rests = !wall_ && recording_.mpi.is_busy();
    poll(sources.data(), sources.size(),
         rests ? milliseconds_beside_busy_ranks : milliseconds_between_drains);
  }
}

Result<> Recorder::finish(bool child_ended, BackgroundNamer& namer) {
  if (child_ended && !processes_.empty()) {
    builder_.note("still-running",
                  fmt::format("The command left {} running; the profile stops where it ended",
                              processes_.size() == 1 ? "a process" : "processes"));
  }
  processes_.clear();
  describe_ranks_rate();
  CpuLedger& ledger = recording_.ledger;
  ledger.settle(recording_.elapsed, true);
  if (wall_)
    wall_->finish();
  TRY(run_.save());  // naming a large program's last addresses can take a while
  namer.finish();
  recording_.mpi.conclude();
  recording_.caveats.conclude();
  ledger.note_unsampled("were too brief to sample, or held the signal back");
  ledger.note_missing(child_ended ? children_cpu_time() : 0,
                      "ending processes, or to threads and programs that strata could not enter");
  return run_.finish();
}

}  // namespace

Result<Launched<int>> record_with_agent(const std::string& program,
                                        const std::vector<std::string>& command,
                                        const SamplingPlan& plan, ProfileWriter& writer) {
  AgentLibrary agent = TRY(AgentLibrary::open("libstrata-agent.so"));
  AgentListener listener = TRY(AgentListener::create());

  Profile profile{
      .run = {.tool = "record", .command = command, .started = time_by(CLOCK_REALTIME)}};
  int64_t started = monotonic_now();
  Launched<Child> child = agent.start(program, command, listener.settings(second / plan.frequency));
  if (!child)
    return Launched<int>(tl::unexpected(child.error()));

  Result<> saved = Recorder(profile, plan, started, child->pid(), listener, writer).follow(*child);
  listener.close();
  int status = *child->wait(-1);
  if (!saved) {
    return fail(
        "{}; the file holds the first {:.1f} s, and the program ran on to its end",
        saved.error().message,
        seconds(std::max<int64_t>(profile.run.duration - SteeredRun::time_between_saves, 0)));
  }
  return Launched<int>(status);
}

}  // namespace strata
