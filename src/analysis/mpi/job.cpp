#include "analysis/mpi/job.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <map>

namespace strata {
namespace {

void add_call(CallTotals& totals, const MpiCall& call, Cost time) {
  totals.calls += call.count;
  totals.sent += call.sent;
  totals.received += call.received;
  totals.time += time;
}

class Summary {
 public:
  explicit Summary(Job& job)
      : job_(job),
        trace_(job.trace),
        profile_(job.trace.profile),
        threads_(trace_.lanes.size()),
        sites_(trace_.sites.size()),
        site_times_(trace_.sites.size()),
        delays_(job.chains.delays.size()) {}

  void run() {
    job_.unanalysed.resize(trace_.sites.size());
    has_transfer_.resize(profile_.mpi_calls.size());
    for (const Transfer& transfer : profile_.transfers) {
      has_transfer_[transfer.started_by] = true;
      if (transfer.completed_by != no_call)
        has_transfer_[transfer.completed_by] = true;
    }
    for (uint32_t position = 0; position < profile_.mpi_calls.size(); ++position)
      count_call(position);
    for (size_t position = 0; position < job_.waits.list.size(); ++position) {
      if (job_.shows(job_.waits.list[position]))
        count_wait(job_.waits.list[position], job_.chains.origins[position]);
    }
    list_ranks();
    list_sites();
    list_delays();
    std::ranges::stable_sort(job_.wait_states, std::greater(), &WaitState::time);
    if (!trace_.is_partial)
      rate_efficiency();
  }

 private:
  struct ThreadFigures {
    RankFigures figures;
    bool has_calls = false;
    std::optional<int64_t> started;
    std::optional<int64_t> finished;
    Cost final_wait = 0;
  };

  void count_call(uint32_t position) {
    const MpiCall& call = trace_.call(position);
    if (trace_.rank_of(call) < 0)
      return;
    Cost time = call.count == 0 ? 0 : trace_.time_in(position);
    add_call(sites_[trace_.site_of(call)], call, time);
    site_times_[trace_.site_of(call)][trace_.rank_of(call)] += time;
    job_.summed_time += trace_.is_timed(position) || trace_.is_poll(call) ? 0 : time;
    if (trace_.is_timed(position) && !has_transfer_[position] && call.left != no_time &&
        !trace_.is_poll(call) && !trace_.starts_or_finishes(trace_.site_of(call)))
      job_.unanalysed[trace_.site_of(call)] += time;

    ThreadFigures& thread = threads_[call.thread];
    thread.has_calls = true;
    thread.figures.begin = std::min(thread.figures.begin, call.entered);
    thread.figures.end = std::max(thread.figures.end, Trace::end_of(call));
    if (trace_.is_start(call))
      thread.started = thread.started.value_or(Trace::end_of(call));
    else if (trace_.is_finish(call))
      thread.finished = call.entered;
    else
      add_call(thread.figures.mpi, call, trace_.is_folded(position) ? 0 : time);
    if (call.left == no_time)
      thread.figures.ended_in = trace_.sites[trace_.site_of(call)];
  }

  void count_wait(const Wait& wait, const Origin& origin) {
    const MpiCall& call = trace_.call(wait.call);
    Cost time = wait.length();
    SiteId site = trace_.site_of(call);
    sites_[site].waiting += time;
    threads_[call.thread].figures.mpi.waiting += time;
    threads_[call.thread].final_wait += trace_.is_finish(call) ? time : 0;

    auto [entry, added] = states_.try_emplace({wait.kind, site}, job_.wait_states.size());
    WaitState& state = added ? job_.wait_states.emplace_back(WaitState{wait.kind, site})
                             : job_.wait_states[entry->second];
    ++state.count;
    state.time += time;
    state.waiters[trace_.rank_of(call)] += time;
    state.late[trace_.rank_of(trace_.call(wait.late_call))] += time;
    auto charge = [&](const Origin::Part& part, Cost Delay::*how) {
      if (part.share > 0) {
        delays_[part.delay].*how += part.share * time;
        state.first_causes[job_.chains.delays[part.delay].rank] += part.share * time;
      }
    };
    charge(origin.direct, &Delay::direct);
    for (const Origin::Part& part : origin.inherited)
      charge(part, &Delay::indirect);
  }

  /// Where the recorder was killed too, only samples tell of the call that a thread ended in.
  void count_tail(RankFigures& figures, const std::vector<Stint>& stints) const {
    if (figures.ended_in.function != FunctionId::none)
      return;
    const CodePaths& paths = trace_.paths;
    auto tail = std::ranges::upper_bound(stints, figures.end, {}, &Stint::time);
    for (; tail != stints.end(); ++tail) {
      if (tail->is_guess)
        continue;
      figures.ended_in = {paths.mpi_function[tail->stack],
                          paths.nodes[paths.leaf_of[tail->stack]].place};
      figures.mpi.time +=
          figures.ended_in.function == FunctionId::none ? 0 : tail->time - figures.end;
      figures.end = tail->time;
    }
  }

  RankFigures rank_figures(int32_t rank, const std::vector<ThreadId>& threads) const {
    ThreadId busiest =
        std::ranges::max(threads, {}, [&](ThreadId id) { return threads_[id].figures.mpi.time; });
    RankFigures row{.rank = rank, .process = profile_.threads[busiest].process, .thread = busiest};
    std::optional<int64_t> started;
    std::optional<int64_t> finished;
    for (ThreadId id : threads) {
      const ThreadFigures& thread = threads_[id];
      row.begin = std::min(row.begin, thread.figures.begin);
      row.end = std::max(row.end, thread.figures.end);
      started = thread.started ? thread.started : started;
      finished = thread.finished ? thread.finished : finished;
      row.ended_in = thread.figures.ended_in.function != FunctionId::none ? thread.figures.ended_in
                                                                          : row.ended_in;
      row.mpi.calls += thread.figures.mpi.calls;
      row.mpi.sent += thread.figures.mpi.sent;
      row.mpi.received += thread.figures.mpi.received;
    }
    row.begin = started.value_or(row.begin);
    row.end = finished.value_or(row.end);
    row.finished = finished.has_value();
    const ThreadFigures& main = threads_[busiest];
    row.working = std::max(0.0, static_cast<Cost>(row.end - row.begin) - main.figures.mpi.time);
    row.mpi.time = main.figures.mpi.time + main.final_wait;
    row.mpi.waiting = main.figures.mpi.waiting;
    return row;
  }

  void list_ranks() {
    std::map<int32_t, std::vector<ThreadId>> members;
    for (uint32_t index = 0; index < threads_.size(); ++index) {
      ThreadId id{index};
      if (!threads_[id].has_calls)
        continue;
      members[trace_.lanes[id].rank].push_back(id);
      if (!threads_[id].finished)
        count_tail(threads_[id].figures, trace_.lanes[id].stints);
    }
    for (const auto& [rank, threads] : members) {
      job_.ranks.push_back(rank_figures(rank, threads));
      job_.size = std::max(job_.size, profile_.processes[job_.ranks.back().process].job_size);
    }
    job_.size = std::max(job_.size, static_cast<int32_t>(job_.ranks.size()));
    job_.begin = std::ranges::min(job_.ranks, {}, &RankFigures::begin).begin;
    job_.end = std::max(job_.begin, std::ranges::max(job_.ranks, {}, &RankFigures::end).end);
  }

  void list_sites() {
    std::vector<int32_t> ranks = job_.rank_numbers();
    for (SiteId id : sites_.ids()) {
      if (sites_[id].calls > 0)
        job_.sites.push_back({id, sites_[id], spread_over(ranks, site_times_[id])});
    }
    std::ranges::stable_sort(job_.sites, std::greater(),
                             [](const SiteFigures& row) { return row.totals.time; });
  }

  void list_delays() {
    auto cost = [](const Delay& delay) { return delay.direct + delay.indirect; };
    for (DelayId id : delays_.ids()) {
      if (cost(delays_[id]) <= 0)
        continue;
      job_.delays.push_back({id, delays_[id].direct, delays_[id].indirect});
      std::ranges::lower_bound(job_.ranks, job_.chains.delays[id].rank, {}, &RankFigures::rank)
          ->caused += cost(delays_[id]);
    }
    std::ranges::stable_sort(job_.delays, std::greater(), cost);
  }

  void rate_efficiency() {
    Cost sum = 0;
    for (const RankFigures& rank : job_.ranks)
      sum += rank.working;
    Cost most = std::ranges::max(job_.ranks, {}, &RankFigures::working).working;
    if (most > 0)
      job_.efficiency = {sum / job_.ranks.size() / most, most / job_.elapsed()};
  }

  Job& job_;
  const Trace& trace_;
  const Profile& profile_;
  Table<ThreadId, ThreadFigures> threads_;
  Table<SiteId, CallTotals> sites_;
  Table<SiteId, RankCosts> site_times_;
  std::vector<bool> has_transfer_;
  Table<DelayId, Delay> delays_;
  absl::flat_hash_map<std::pair<WaitKind, SiteId>, size_t> states_;
};

}  // namespace

std::vector<int32_t> Job::rank_numbers() const {
  std::vector<int32_t> numbers;
  numbers.reserve(ranks.size());
  for (const RankFigures& row : ranks)
    numbers.push_back(row.rank);
  return numbers;
}

std::vector<CauseFigures> Job::cause_figures() const {
  std::vector<CauseFigures> rows;
  for (const Delay& delay : delays) {
    for (const Cause& cause : causes[delay.id])
      rows.push_back({chains.delays[delay.id], &cause,
                      cause.share * (delay.direct + delay.indirect), cause.share * delay.indirect});
  }
  std::ranges::stable_sort(rows, std::greater(), &CauseFigures::caused);
  return rows;
}

std::shared_ptr<const Job> analyse_job(const Profile& profile) {
  std::optional<Trace> trace = Trace::of(profile);
  if (!trace)
    return nullptr;
  auto job = std::make_shared<Job>(std::move(*trace));
  job->waits = find_waits(job->trace);
  job->chains = follow_chains(job->trace, job->waits);
  job->causes = find_causes(job->trace, job->waits, job->chains);
  Summary(*job).run();
  return job;
}

std::vector<Traffic> traffic(const Trace& trace) {
  absl::flat_hash_map<std::pair<int32_t, int32_t>, Traffic> pairs;
  for (const Transfer& transfer : trace.profile.transfers) {
    const MpiCall& call = trace.call(transfer.started_by);
    if (transfer.kind != TransferKind::send || transfer.peer < 0 || call.count == 0 ||
        trace.rank_of(call) < 0)
      continue;
    Traffic& row = pairs[{trace.rank_of(call), transfer.peer}];
    row = {trace.rank_of(call), transfer.peer, row.messages + transfer.count,
           row.bytes + transfer.sent};
  }
  std::vector<Traffic> rows;
  rows.reserve(pairs.size());
  for (const auto& [key, row] : pairs)
    rows.push_back(row);
  std::ranges::sort(rows, {}, [](const Traffic& row) { return std::pair(row.from, row.to); });
  return rows;
}

}  // namespace strata
