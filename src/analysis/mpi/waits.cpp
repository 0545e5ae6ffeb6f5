#include "analysis/mpi/waits.h"

#include <algorithm>
#include <array>
#include <span>

#include "analysis/mpi/matching.h"

namespace strata {
namespace {

constexpr uint32_t no_transfer = UINT32_MAX;
/// Two calls in a row are this far apart, so that anything shorter says nothing.
constexpr int64_t shortest_wait = 1000;

/// The other transfers that one may have waited for.
struct Partners {
  uint32_t needed = no_transfer;  ///< it cannot end before this one starts
  /// The library may hold it back until this one starts, as it does a large send.
  uint32_t possible = no_transfer;
};

/// The latest of the calls that one call waited for, for one reason.
struct Awaited {
  int64_t from = INT64_MIN;
  int64_t until = INT64_MIN;
  uint32_t call = no_call;
  WaitKind kind = WaitKind::late_sender;

  void keep_later(const Awaited& other) { *this = other.until > until ? other : *this; }
};

WaitKind wait_kind(TransferKind kind) {
  if (is_collective(kind))
    return kind == TransferKind::barrier ? WaitKind::barrier : WaitKind::collective;
  return kind == TransferKind::send ? WaitKind::late_receiver : WaitKind::late_sender;
}

class WaitFinder {
 public:
  explicit WaitFinder(const Trace& trace)
      : trace_(trace), transfers_(trace.profile.transfers), partners_(transfers_.size()) {}

  Waits run() {
    find_partners(match_transfers(trace_.profile));
    index_completions();
    waits_.meetings.resize(trace_.lanes.size());
    for (ThreadId thread : trace_.lanes.ids()) {
      std::span<const uint32_t> calls = trace_.lanes[thread].calls;
      covered_ = INT64_MIN;
      for (size_t count = 1; count <= calls.size(); ++count)
        examine(calls.first(count));
    }
    std::ranges::stable_sort(waits_.list, {}, &Wait::end);
    return std::move(waits_);
  }

 private:
  const MpiCall& starter(uint32_t transfer) const {
    return trace_.call(transfers_[transfer].started_by);
  }
  bool is_summed(uint32_t transfer) const {
    return strata::is_summed(trace_.profile, transfers_[transfer]);
  }
  /// For one that was summed up, the latest moment at which it can have started.
  int64_t start_of(uint32_t transfer) const {
    return is_summed(transfer) ? Trace::end_of(starter(transfer)) : starter(transfer).entered;
  }
  int64_t end_of(uint32_t transfer) const {
    uint32_t call = transfers_[transfer].completed_by;
    return call == no_call ? INT64_MAX : Trace::end_of(trace_.call(call));
  }

  void find_partners(const MatchedTransfers& matching) {
    for (auto [send, receive] : matching.messages) {
      if (trace_.rank_of(starter(send)) < 0)
        continue;
      partners_[receive].needed = send;
      if (transfers_[receive].kind == TransferKind::receive && !is_summed(receive))
        partners_[send].possible = receive;
      waits_.clock_error = std::max(waits_.clock_error, starter(send).entered - end_of(receive));
    }
    for (size_t index = 0; index < matching.collectives(); ++index) {
      if (trace_.rank_of(starter(matching.collective(index).front())) >= 0)
        find_partners_within(matching.collective(index));
    }
    uint32_t last_call = no_call;
    for (uint32_t transfer : matching.unmatched) {
      uint32_t call = transfers_[transfer].completed_by;
      if (trace_.rank_of(starter(transfer)) < 0)
        continue;
      ++waits_.unmatched;
      if (call != no_call && std::exchange(last_call, call) != call)
        waits_.unmatched_time += trace_.call(call).inside;
    }
  }

  /// `members` are in the order of their ranks.
  void find_partners_within(std::span<const uint32_t> members) {
    // A member that was summed up had a short call, so it came no sooner than just before the
    // first of the others left.
    int64_t release = INT64_MAX;
    for (uint32_t member : members)
      release = is_summed(member) ? release : std::min(release, end_of(member));
    std::vector<std::pair<int64_t, uint32_t>> arrivals;
    uint32_t root = no_transfer;
    for (uint32_t member : members) {
      arrivals.emplace_back(
          is_summed(member) ? std::min(start_of(member), release) : start_of(member), member);
      root = trace_.rank_of(starter(member)) == transfers_[member].peer ? member : root;
    }
    std::ranges::sort(arrivals);
    uint32_t last_below = no_transfer;
    for (uint32_t member : members) {
      auto next = std::ranges::upper_bound(arrivals, std::pair(end_of(member), no_transfer));
      uint32_t last = next == arrivals.begin() ? no_transfer : next[-1].second;
      Partners& partners = partners_[member];
      switch (transfers_[member].kind) {
        case TransferKind::one_to_all:
          partners = {root, last};
          break;
        case TransferKind::all_to_one:
          (member == root ? partners.needed : partners.possible) = last;
          break;
        case TransferKind::prefix:
          partners = {last_below, last};
          break;
        default:
          partners.needed = last;
      }
      if (last_below == no_transfer || start_of(member) > start_of(last_below))
        last_below = member;
    }
  }

  void index_completions() {
    first_completed_.resize(trace_.profile.mpi_calls.size(), no_transfer);
    next_completed_.resize(transfers_.size());
    for (uint32_t index = 0; index < transfers_.size(); ++index) {
      if (transfers_[index].completed_by != no_call)
        next_completed_[index] =
            std::exchange(first_completed_[transfers_[index].completed_by], index);
    }
  }

  /// Most libraries move a large message only while both ranks are within MPI. So a transfer that
  /// `partner` started in time may still have lain idle until its next call.
  Awaited progress_of(uint32_t partner, int64_t end) const {
    constexpr int calls_searched = 8;
    const Transfer& other = transfers_[partner];
    if (other.completed_by == other.started_by || other.completed_by == no_call ||
        is_summed(partner))
      return {};
    const std::vector<uint32_t>& calls = trace_.lanes[starter(partner).thread].calls;
    auto next =
        std::ranges::upper_bound(calls, std::min(end, trace_.call(other.completed_by).entered), {},
                                 [&](uint32_t call) { return trace_.call(call).entered; });
    Awaited longest{0, 0};
    for (int count = 0; count < calls_searched && next - calls.begin() > 1; ++count) {
      --next;
      Awaited gap{Trace::end_of(trace_.call(next[-1])), trace_.call(*next).entered, *next};
      if (gap.until <= start_of(partner))
        break;
      longest = gap.until - gap.from > longest.until - longest.from ? gap : longest;
    }
    return longest.call == no_call ? Awaited{} : longest;
  }

  /// The last of `calls`, with the failed polls that led up to it.
  std::span<const uint32_t> with_polls(std::span<const uint32_t> calls) const {
    size_t first = calls.size() - 1;
    for (; first > 0 && first_completed_[calls[first - 1]] == no_transfer; --first) {
      const MpiCall& before = trace_.call(calls[first - 1]);
      if (!trace_.is_poll(before) ||
          (before.count == 1 && !trace_.is_poll(trace_.call(calls.back()))))
        break;
    }
    return calls.subspan(first);
  }

  /// Finds the waits of the last of `calls`. What is certain explains its time first.
  void examine(std::span<const uint32_t> calls) {
    const MpiCall& call = trace_.call(calls.back());
    int64_t end = Trace::end_of(call);
    bool is_meeting = trace_.is_start(call);
    std::array<Awaited, 3> reasons;
    auto& [needed, possible, progress] = reasons;
    for (uint32_t transfer = first_completed_[calls.back()]; transfer != no_transfer;
         transfer = next_completed_[transfer]) {
      TransferKind kind = transfers_[transfer].kind;
      is_meeting |= kind == TransferKind::barrier || kind == TransferKind::all_to_all;
      for (uint32_t partner : {partners_[transfer].needed, partners_[transfer].possible}) {
        if (partner == no_transfer || starter(partner).thread == call.thread)
          continue;
        Awaited start{INT64_MIN, std::min(start_of(partner), end), transfers_[partner].started_by,
                      wait_kind(kind)};
        if (partner == partners_[transfer].needed &&
            (!is_summed(partner) || starter(partner).entered < end))
          needed.keep_later(start);
        else if (start.until < end)
          possible.keep_later(start);
        if (end - std::max(start.until, call.entered) > 20 * shortest_wait) {
          Awaited moved = progress_of(partner, end);
          moved.kind = start.kind;
          progress.keep_later(moved);
        }
      }
    }
    if (is_meeting)
      waits_.meetings[call.thread].push_back(end);
    for (const Awaited& reason : reasons) {
      if (reason.call != no_call)
        add(with_polls(calls), reason);
    }
  }

  void add(std::span<const uint32_t> calls, const Awaited& reason) {
    for (uint32_t position : calls) {
      const MpiCall& call = trace_.call(position);
      Wait wait{std::max({call.entered, reason.from, covered_}),
                std::min(Trace::end_of(call), reason.until),
                position,
                reason.call,
                reason.kind,
                trace_.call(reason.call).count > 1};
      if (wait.length() >= shortest_wait) {
        waits_.list.push_back(wait);
        covered_ = wait.end;
      }
    }
  }

  const Trace& trace_;
  const std::vector<Transfer>& transfers_;
  std::vector<Partners> partners_;
  // The transfers that each call completed, as linked lists.
  std::vector<uint32_t> first_completed_;
  std::vector<uint32_t> next_completed_;
  int64_t covered_ = 0;  ///< the end of the current thread's last wait
  Waits waits_;
};

}  // namespace

std::string_view wait_name(WaitKind kind) {
  constexpr std::array names = {"late sender", "late receiver", "barrier", "collective"};
  return names[static_cast<size_t>(kind)];
}

Waits find_waits(const Trace& trace) { return WaitFinder(trace).run(); }

}  // namespace strata
