#include "analysis/mpi/matching.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <string_view>
#include <tuple>

namespace strata {
namespace {

/// A transfer in the order in which it is matched.
struct Entry {
  uint32_t channel = 0;
  int32_t side = 0;  ///< 0 for a send and 1 for a receive; a collective's rank
  uint32_t order = 0;
  uint32_t transfer = 0;
  auto operator<=>(const Entry&) const = default;
};

/// A channel is what MPI keeps in order: one tag from one rank to another on one communicator, or
/// all the collective operations of a communicator.
std::vector<Entry> by_channel(const Profile& profile) {
  absl::flat_hash_map<std::string_view, uint32_t> jobs;
  Table<ProcessId, uint32_t> job_of(profile.processes.size());
  for (ProcessId id : profile.processes.ids())
    job_of[id] = jobs.try_emplace(profile.processes[id].job, jobs.size()).first->second;

  absl::flat_hash_map<std::tuple<uint64_t, uint32_t, int32_t, int32_t, int32_t>, uint32_t> channels;
  std::vector<Entry> entries;
  entries.reserve(profile.transfers.size());
  for (uint32_t index = 0; index < profile.transfers.size(); ++index) {
    const Transfer& transfer = profile.transfers[index];
    ProcessId process = profile.threads[profile.mpi_calls[transfer.started_by].thread].process;
    int32_t rank = profile.processes[process].rank;
    if (transfer.communicator == 0 || transfer.count == 0 || rank < 0)
      continue;
    bool sends = transfer.kind == TransferKind::send;
    bool together = is_collective(transfer.kind);
    auto [from, to] = sends ? std::pair(rank, transfer.peer) : std::pair(transfer.peer, rank);
    auto key = together
                   ? std::tuple(transfer.communicator, job_of[process], -1, -1, 0)
                   : std::tuple(transfer.communicator, job_of[process], from, to, transfer.tag);
    uint32_t channel = channels.try_emplace(key, channels.size()).first->second;
    entries.push_back({channel, together ? rank : int32_t{!sends}, transfer.order, index});
  }
  std::ranges::sort(entries);
  return entries;
}

/// One side's transfers in a channel, found by their rising places in it.
class Side {
 public:
  Side(const Profile& profile, std::span<const Entry> entries)
      : profile_(&profile), rest_(entries) {}

  /// The transfer at `place`, or null if the side has too few.
  const Entry* at(uint64_t place) {
    for (; !rest_.empty(); rest_ = rest_.subspan(1)) {
      uint64_t size = places(profile_->transfers[rest_.front().transfer]);
      if (place - passed_ < size)
        return rest_.data();
      passed_ += size;
    }
    return nullptr;
  }

  /// Calls `visit(transfer, place)` for each that was not summed up.
  template <class Visit>
  void each_single(Visit visit) const {
    uint64_t place = passed_;
    for (const Entry& entry : rest_) {
      const Transfer& transfer = profile_->transfers[entry.transfer];
      if (!is_summed(*profile_, transfer))
        visit(entry.transfer, place);
      place += places(transfer);
    }
  }

 private:
  static uint64_t places(const Transfer& transfer) {
    return transfer.kind == TransferKind::probe ? 0 : transfer.count;
  }

  const Profile* profile_;
  std::span<const Entry> rest_;
  uint64_t passed_ = 0;
};

/// Takes from the front of `rest` the entries that agree in `member`.
template <class Member>
std::span<const Entry> take_alike(std::span<const Entry>& rest, Member Entry::*member) {
  auto end = std::ranges::find_if(
      rest, [&](const Entry& entry) { return entry.*member != rest.front().*member; });
  std::span<const Entry> taken(rest.begin(), end);
  rest = {end, rest.end()};
  return taken;
}

void match_messages(const Profile& profile, std::span<const Entry> channel,
                    MatchedTransfers& matching) {
  auto middle = std::ranges::find(channel, 1, &Entry::side);
  const Side sends(profile, {channel.begin(), middle});
  Side receives(profile, {middle, channel.end()});
  receives.each_single([&, cursor = sends](uint32_t receive, uint64_t place) mutable {
    if (const Entry* send = cursor.at(place))
      matching.messages.push_back({send->transfer, receive});
    else
      matching.unmatched.push_back(receive);
  });
  sends.each_single([&](uint32_t send, uint64_t place) {
    const Entry* receive = receives.at(place);
    if (!receive)
      matching.unmatched.push_back(send);
    else if (is_summed(profile, profile.transfers[receive->transfer]))
      matching.messages.push_back({send, receive->transfer});
  });
}

void match_collectives(const Profile& profile, std::span<const Entry> channel,
                       MatchedTransfers& matching) {
  std::vector<Side> sides;
  std::vector<uint64_t> places;
  while (!channel.empty()) {
    sides.emplace_back(profile, take_alike(channel, &Entry::side));
    sides.back().each_single([&](uint32_t /*transfer*/, uint64_t at) { places.push_back(at); });
  }
  std::ranges::stable_sort(places);
  places.erase(std::ranges::unique(places).begin(), places.end());
  for (uint64_t place : places) {
    for (Side& side : sides) {
      if (const Entry* member = side.at(place))
        matching.members.push_back(member->transfer);
    }
    matching.starts.push_back(matching.members.size());
  }
}

}  // namespace

MatchedTransfers match_transfers(const Profile& profile) {
  std::vector<Entry> entries = by_channel(profile);
  MatchedTransfers matching;
  for (std::span<const Entry> rest = entries; !rest.empty();) {
    std::span<const Entry> channel = take_alike(rest, &Entry::channel);
    bool together = is_collective(profile.transfers[channel.front().transfer].kind);
    (together ? match_collectives : match_messages)(profile, channel, matching);
  }
  return matching;
}

}  // namespace strata
