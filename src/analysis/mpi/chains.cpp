#include "analysis/mpi/chains.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <optional>
#include <span>

namespace strata {
namespace {

class ChainFollower {
 public:
  ChainFollower(const Trace& trace, const Waits& waits) : trace_(trace), waits_(waits) {}

  /// What a late rank waited for ended before the wait for it did, and so is known by then.
  Chains run() {
    chains_.waits_of.resize(trace_.lanes.size());
    chains_.origins.reserve(waits_.list.size());
    for (const Wait& wait : waits_.list) {
      Origin origin = origin_of(wait);
      chains_.waits_of[trace_.call(wait.call).thread].add(wait.end, wait.length(),
                                                          chains_.origins.size());
      chains_.origins.push_back(origin);
    }
    return std::move(chains_);
  }

 private:
  int64_t last_meeting(ThreadId thread, int64_t time) const {
    const std::vector<int64_t>& meetings = waits_.meetings[thread];
    auto next = std::ranges::upper_bound(meetings, time);
    return next == meetings.begin() ? 0 : next[-1];
  }

  /// The end of the last wait of either for the other, or of both for all.
  int64_t last_in_step(const Wait& wait, ThreadId waiter, ThreadId late) {
    int64_t met = std::min(last_meeting(waiter, wait.begin), last_meeting(late, wait.end));
    int64_t& step = steps_[std::minmax(waiter, late)];
    return std::min(std::max(met, std::exchange(step, wait.end)), wait.begin);
  }

  DelayId delay_of(const MpiCall& late) {
    Lateness row{trace_.rank_of(late), trace_.site_of(late)};
    auto [entry, added] = delays_.try_emplace({row.rank, row.site});
    if (added)
      entry->second = chains_.delays.add(row);
    return entry->second;
  }

  /// Since the two were in step, the late one has spent the wait's length more than the other. That
  /// is its own doing as far as it worked more, and inherited as far as it waited.
  Origin origin_of(const Wait& wait) {
    ThreadId waiter = trace_.call(wait.call).thread;
    const MpiCall& late = trace_.call(wait.late_call);
    Origin origin{.since = last_in_step(wait, waiter, late.thread), .direct = {delay_of(late), 1}};
    double waited = chains_.waits_of[late.thread].total(origin.since, wait.end);
    if (waited <= 0)
      return origin;
    double worked = std::max(
        0.0, wait.length() - waited + chains_.waits_of[waiter].total(origin.since, wait.begin));
    origin.direct.share = worked / (worked + waited);
    inherit(origin, wait);
    return origin;
  }

  /// Adds the delays that `thread` waited for in an interval to `amounts_`, or takes them off.
  void tally(ThreadId thread, int64_t from, int64_t to, double sign) {
    auto add = [&](const Origin::Part& part, double length) {
      if (part.share <= 0)
        return;
      if (!amounts_[part.delay])
        touched_.push_back(part.delay);
      amounts_[part.delay] = amounts_[part.delay].value_or(0) + sign * part.share * length;
    };
    chains_.waits_of[thread].visit(from, to, [&](uint32_t earlier, double length) {
      add(chains_.origins[earlier].direct, length);
      for (const Origin::Part& part : chains_.origins[earlier].inherited)
        add(part, length);
    });
  }

  /// Fills in the largest of `amounts_` that are not of rank `but`, and says if there were any.
  bool take_largest(Origin& origin, int32_t but) {
    auto amount = [&](DelayId delay) {
      return chains_.delays[delay].rank == but ? 0 : std::max(0.0, amounts_[delay].value_or(0));
    };
    std::span largest =
        std::span(touched_).first(std::min(touched_.size(), origin.inherited.size()));
    std::ranges::partial_sort(touched_, touched_.begin() + std::ssize(largest), std::greater(),
                              amount);
    double sum = 0;
    for (DelayId delay : largest)
      sum += amount(delay);
    for (size_t index = 0; index < largest.size() && sum > 0; ++index)
      origin.inherited[index] = {largest[index], static_cast<float>((1 - origin.direct.share) *
                                                                    amount(largest[index]) / sum)};
    for (DelayId delay : touched_)
      amounts_[delay].reset();
    touched_.clear();
    return sum > 0;
  }

  /// A delay that held up the waiting rank as well, or was its own, does not set the two apart.
  void inherit(Origin& origin, const Wait& wait) {
    const MpiCall& call = trace_.call(wait.call);
    ThreadId late = trace_.call(wait.late_call).thread;
    amounts_.resize(chains_.delays.size());
    tally(late, origin.since, wait.end, 1);
    tally(call.thread, origin.since, wait.begin, -1);
    if (take_largest(origin, trace_.rank_of(call)))
      return;
    tally(late, origin.since, wait.end, 1);
    take_largest(origin, -1);
  }

  const Trace& trace_;
  const Waits& waits_;
  Chains chains_;
  absl::flat_hash_map<std::pair<ThreadId, ThreadId>, int64_t> steps_;
  absl::flat_hash_map<std::pair<int32_t, SiteId>, DelayId> delays_;
  Table<DelayId, std::optional<double>> amounts_;  ///< empty but for `touched_`
  std::vector<DelayId> touched_;
};

}  // namespace

Chains follow_chains(const Trace& trace, const Waits& waits) {
  return ChainFollower(trace, waits).run();
}

}  // namespace strata
