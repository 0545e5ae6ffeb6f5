#include "analysis/mpi/causes.h"

#include <algorithm>
#include <span>

namespace strata {
namespace {

/// What a thread did while it was not waiting.
Series<PathId> work_of(const Trace& trace, const Lane& lane, std::span<const Wait* const> waits) {
  // Blocking is not sampled within MPI, so a call that reads or writes a file stands for itself.
  std::vector<Stint> stints;
  std::vector<std::pair<int64_t, int64_t>> skipped;
  for (uint32_t position : lane.calls) {
    const MpiCall& call = trace.call(position);
    if (trace.is_file_access(call)) {
      skipped.emplace_back(call.entered, Trace::end_of(call));
      stints.push_back({Trace::end_of(call), static_cast<Cost>(call.inside), call.stack});
    }
  }
  for (const Wait* wait : waits)
    skipped.emplace_back(wait->begin, wait->end);
  std::ranges::sort(skipped);
  for (const Stint& stint : lane.stints) {
    auto next = std::ranges::lower_bound(skipped, std::pair(stint.time, INT64_MIN));
    if (next == skipped.begin() || next[-1].second < stint.time)
      stints.push_back(stint);
  }
  std::ranges::stable_sort(stints, {}, &Stint::time);
  Series<PathId> work;
  for (const Stint& stint : stints)
    work.add(stint.time, stint.length, trace.paths.leaf_of[stint.stack]);
  return work;
}

/// The time of late ranks less that of the ranks which waited for them, by code. Sampling noise
/// cancels as waits are added, so nothing is rounded up to 0 before the end.
class Difference {
 public:
  explicit Difference(const Trace& trace) : nodes_(trace.paths.nodes), tallies_(nodes_.size()) {}

  void add(PathId leaf, double time) {
    if (!std::exchange(tallies_[leaf].is_touched, true))
      touched_.push_back(leaf);
    tallies_[leaf].excess += time;
    tallies_[leaf].spent += std::max(time, 0.0);
  }

  /// The functions that hold the late call itself are no answer while a callee is.
  void mark_caller(PathId leaf) {
    for (PathId id = nodes_[leaf].parent; !std::exchange(tallies_[id].is_caller, true);
         id = nodes_[id].parent)
      add(id, 0);
  }

  /// Shares out `share` among the code that has an excess, and starts afresh.
  std::vector<Cause> take_causes(double share) {
    std::vector<Cause> causes;
    for (std::vector<std::pair<PathId, double>> open = {{PathId::root, share}}; !open.empty();) {
      auto [id, part] = open.back();
      open.pop_back();
      double sum = 0;
      for (PathId child : nodes_[id].children)
        sum += std::max(0.0, tallies_[child].excess);
      if (sum <= 0 || is_answer(id)) {
        causes.push_back(describe(id, part, false));
        continue;
      }
      double rest = part;
      for (PathId child : nodes_[id].children) {
        double piece = part * tallies_[child].excess / sum;
        if (!nodes_[child].is_leaf && piece >= least_share * share) {
          open.emplace_back(child, piece);
          rest -= piece;
        }
      }
      if (rest > 1e-9)
        causes.push_back(describe(id, rest, true));
    }
    return causes;
  }

  /// Makes each function's figures inclusive, and returns the whole excess.
  double add_up() {
    for (size_t index = 0; index < touched_.size(); ++index)
      add(nodes_[touched_[index]].parent, 0);
    std::ranges::sort(touched_, std::greater());
    for (PathId id : touched_) {
      if (id != PathId::root) {
        tallies_[nodes_[id].parent].excess += tallies_[id].excess;
        tallies_[nodes_[id].parent].spent += tallies_[id].spent;
      }
    }
    return tallies_[PathId::root].excess;
  }

  void clear() {
    for (PathId id : std::exchange(touched_, {}))
      tallies_[id] = {};
  }

 private:
  static constexpr double least_share = 0.1;

  struct Tally {
    double excess = 0;
    double spent = 0;  ///< by the late ranks
    bool is_touched = false;
    bool is_caller = false;
  };

  /// Whether no callee tells the late ranks from the others more sharply than this function does.
  bool is_answer(PathId id) const {
    const Tally& own = tallies_[id];
    if (id == PathId::root || own.is_caller)
      return false;
    return std::ranges::none_of(nodes_[id].children, [&](PathId child) {
      const Tally& callee = tallies_[child];
      return !nodes_[child].is_leaf && callee.excess > own.excess / 3 &&
             callee.excess / callee.spent > 1.1 * own.excess / own.spent;
    });
  }

  /// The child that holds most of a function's excess, or none.
  PathId main_child(PathId id, bool leaves_only) const {
    PathId best = PathId::root;
    double sum = 0;
    for (PathId child : nodes_[id].children) {
      if (tallies_[child].excess <= 0 || (leaves_only && !nodes_[child].is_leaf))
        continue;
      sum += tallies_[child].excess;
      best = best == PathId::root || tallies_[child].excess > tallies_[best].excess ? child : best;
    }
    return tallies_[best].excess > (nodes_[best].is_leaf ? 0.33 : 0.5) * sum ? best : PathId::root;
  }

  Cause describe(PathId id, double share, bool leaves_only) const {
    Cause cause{.kind = Cause::Kind::code, .share = share};
    do {
      const CodePath& node = nodes_[id];
      if (node.place && !node.is_leaf)
        cause.path.push_back(node.place.function);
      cause.place = node.place;
      cause.inside = node.inside;
      cause.state = node.state;
      id = main_child(id, leaves_only);
    } while (id != PathId::root);
    if (cause.path.empty() && cause.inside == FunctionId::none)
      cause.kind = Cause::Kind::unknown;
    return cause;
  }

  const Table<PathId, CodePath>& nodes_;
  Table<PathId, Tally> tallies_;
  std::vector<PathId> touched_;
};

class CauseFinder {
 public:
  CauseFinder(const Trace& trace, const Waits& waits, const Chains& chains)
      : trace_(trace), waits_(waits), chains_(chains), difference_(trace) {
    Table<ThreadId, std::vector<const Wait*>> by_thread(trace.lanes.size());
    for (const Wait& wait : waits.list)
      by_thread[trace.call(wait.call).thread].push_back(&wait);
    for (ThreadId id : trace.lanes.ids())
      work_.add(work_of(trace, trace.lanes[id], by_thread[id]));
  }

  std::vector<Cause> causes_of(std::span<const uint32_t> waits) {
    double whole = 0;
    double absent = 0;
    for (uint32_t position : waits) {
      const Wait& wait = waits_.list[position];
      const Origin& origin = chains_.origins[position];
      const MpiCall& late = trace_.call(wait.late_call);
      ThreadId waiter = trace_.call(wait.call).thread;
      double own = origin.direct.share * wait.length();
      double extra = busy_time(late.thread, origin.since, wait.end) -
                     busy_time(waiter, origin.since, wait.begin);
      double weight = own / std::max(extra, own);
      whole += own;
      absent += compare(late.thread, origin.since, wait.end, weight);
      absent += compare(waiter, origin.since, wait.begin, -weight);
      difference_.mark_caller(trace_.paths.leaf_of[late.stack]);
    }
    double seen = difference_.add_up();
    double absence = std::clamp(absent / whole, 0.0, 1.0);
    absence = absence > 0 && seen <= 0 ? 1 : absence;
    std::vector<Cause> causes;
    if (absence < 1)
      causes = difference_.take_causes(1 - absence);
    if (absence > 0)
      causes.push_back(
          {trace_.sees_blocking ? Cause::Kind::unscheduled : Cause::Kind::off_cpu, absence});
    difference_.clear();
    std::ranges::stable_sort(causes, std::greater(), &Cause::share);
    return causes;
  }

 private:
  double busy_time(ThreadId thread, int64_t from, int64_t to) const {
    return static_cast<double>(to - from) - chains_.waits_of[thread].total(from, to);
  }

  /// Adds a thread's work to the difference, and returns the time that it had no CPU.
  double compare(ThreadId thread, int64_t from, int64_t to, double weight) {
    work_[thread].visit(
        from, to, [&](PathId leaf, double length) { difference_.add(leaf, weight * length); });
    // Unless the whole run says that it went without, time that has no samples is only their noise.
    if (trace_.lanes[thread].unseen < 0.02)
      return 0;
    return weight * (busy_time(thread, from, to) - work_[thread].total(from, to));
  }

  const Trace& trace_;
  const Waits& waits_;
  const Chains& chains_;
  Table<ThreadId, Series<PathId>> work_;
  Difference difference_;
};

}  // namespace

Table<DelayId, std::vector<Cause>> find_causes(const Trace& trace, const Waits& waits,
                                               const Chains& chains) {
  Table<DelayId, std::vector<Cause>> causes(chains.delays.size(), {Cause{.share = 1}});
  if (trace.is_partial)
    return causes;
  Table<DelayId, std::vector<uint32_t>> waits_for(chains.delays.size());
  for (uint32_t position = 0; position < waits.list.size(); ++position) {
    if (chains.origins[position].direct.share > 0)
      waits_for[chains.origins[position].direct.delay].push_back(position);
  }
  CauseFinder finder(trace, waits, chains);
  for (DelayId id : chains.delays.ids()) {
    if (!waits_for[id].empty())
      causes[id] = finder.causes_of(waits_for[id]);
  }
  return causes;
}

}  // namespace strata
