#include "analysis/mpi/meetings.h"

#include <re2/re2.h>

#include <algorithm>
#include <map>

#include "analysis/mpi/matching.h"

namespace strata {
namespace {

constexpr int64_t shortest_wait = 1'000'000;

/// What a function's name promises.
struct Habits {
  bool initializes = false;
  bool tidies_up = false;        ///< it goes on for long after it has heard from the others
  bool returns_at_once = false;  ///< a transfer that ends in it was only given up
  bool needs_everyone = false;   ///< unlike MPI_Alltoallv, where some blocks may be empty
  bool needs_receiver = false;
};

Habits habits_of(const std::string& name) {
  static const RE2 initializes("MPI_Init(_thread)?");
  static const RE2 returns_at_once("MPI_(I.*|Start.*)");
  static const RE2 needs_everyone(
      "(?i)MPI_(finalize|i?(barrier|bcast|scatter|alltoall|(all)?(reduce|gather)))(_c)?");
  static const RE2 needs_receiver("(?i)MPI_i?ssend(_c)?");
  bool is_first = RE2::FullMatch(name, initializes);
  return {is_first, is_first || name == "MPI_Finalize",
          !is_first && RE2::FullMatch(name, returns_at_once), RE2::FullMatch(name, needs_everyone),
          RE2::FullMatch(name, needs_receiver)};
}

class Finder {
 public:
  Finder(const Profile& profile, const Table<ProcessId, ClockId>& clocks)
      : profile_(profile), clocks_(clocks), habits_(profile.functions.size()) {
    for (FunctionId id : profile.functions.ids()) {
      if (profile.functions[id].name.starts_with("MPI_"))
        habits_[id] = habits_of(profile.functions[id].name);
    }
  }

  Meetings run() {
    add_initialization();
    MatchedTransfers matching = match_transfers(profile_);
    for (auto [send, receive] : matching.messages)
      add_message(profile_.transfers[send], profile_.transfers[receive]);
    for (size_t index = 0; index < matching.collectives(); ++index) {
      for (uint32_t member : matching.collective(index))
        add_member(profile_.transfers[member]);
      meetings_.add(visits_);
    }
    return std::move(meetings_);
  }

 private:
  const Habits& habits(const MpiCall& call) const {
    const auto& frames = profile_.locations[profile_.stacks[call.stack].location].frames;
    return habits_[frames.empty() ? FunctionId::none : frames.back().function];
  }
  ProcessId process_of(const MpiCall& call) const { return profile_.threads[call.thread].process; }

  Visit coming(const MpiCall& call) const {
    return {.came = call.entered, .clock = clocks_[process_of(call)]};
  }
  Visit leaving(const MpiCall& call) const {
    if (call.left == no_time || habits(call).returns_at_once)
      return {};
    return {
        .left = call.left,
        .clock = clocks_[process_of(call)],
        .has_waited = call.count == 1 && call.inside > shortest_wait && !habits(call).tidies_up};
  }
  void add_start(const Transfer& transfer) {
    visits_.push_back(coming(profile_.mpi_calls[transfer.started_by]));
  }
  void add_end(const Transfer& transfer) {
    if (transfer.completed_by != no_call)
      visits_.push_back(leaving(profile_.mpi_calls[transfer.completed_by]));
  }

  /// Both families of libraries have their ranks exchange addresses in MPI_Init.
  void add_initialization() {
    std::map<std::string_view, std::vector<Visit>> by_job;
    for (const MpiCall& call : profile_.mpi_calls) {
      if (!habits(call).initializes)
        continue;
      std::vector<Visit>& visits = by_job[profile_.processes[process_of(call)].job];
      visits.push_back(coming(call));
      visits.push_back(leaving(call));
    }
    for (auto& [job, visits] : by_job)
      meetings_.add(visits);
  }

  void add_message(const Transfer& send, const Transfer& receive) {
    add_start(send);
    add_end(receive);
    meetings_.add(visits_);
    if (receive.kind == TransferKind::receive &&
        habits(profile_.mpi_calls[send.started_by]).needs_receiver) {
      add_start(receive);
      add_end(send);
      meetings_.add(visits_);
    }
  }

  void add_member(const Transfer& part) {
    const MpiCall& call = profile_.mpi_calls[part.started_by];
    bool is_empty = part.kind != TransferKind::barrier && part.sent + part.received == 0;
    if (is_summed(profile_, part) || is_empty || part.kind > TransferKind::all_to_one ||
        !habits(call).needs_everyone)
      return;
    bool is_root = part.peer == profile_.processes[process_of(call)].rank;
    if (is_root || part.kind != TransferKind::one_to_all)
      add_start(part);
    if (is_root || part.kind != TransferKind::all_to_one)
      add_end(part);
  }

  const Profile& profile_;
  const Table<ProcessId, ClockId>& clocks_;
  Table<FunctionId, Habits> habits_;
  std::vector<Visit> visits_;
  Meetings meetings_;
};

}  // namespace

void Visit::include(const Visit& other) {
  came = std::max(came, other.came);
  if (other.left < left) {
    left = other.left;
    has_waited = other.has_waited;
  }
}

void Meetings::add(std::vector<Visit>& visits) {
  std::ranges::sort(visits, {}, &Visit::clock);
  for (const Visit& visit : visits) {
    if (visits_.size() > starts_.back() && visits_.back().clock == visit.clock)
      visits_.back().include(visit);
    else if (visit.clock != ClockId::none)
      visits_.push_back(visit);
  }
  if (visits_.size() - starts_.back() > 1)
    starts_.push_back(visits_.size());
  else
    visits_.resize(starts_.back());
  visits.clear();
}

Meetings find_meetings(const Profile& profile, const Table<ProcessId, ClockId>& clocks) {
  return Finder(profile, clocks).run();
}

}  // namespace strata
