// What the ranks of an MPI job did, and who made whom wait. Times are in nanoseconds.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "analysis/mpi/causes.h"
#include "analysis/mpi/rank_sets.h"

namespace strata {

struct CallTotals {
  uint64_t calls = 0;
  uint64_t sent = 0;  ///< bytes
  uint64_t received = 0;
  Cost time = 0;
  Cost waiting = 0;  ///< part of `time`
};

/// A rank between MPI_Init and the moment when all have reached MPI_Finalize.
struct RankFigures {
  int32_t rank = 0;
  ProcessId process{};
  ThreadId thread{};  ///< the one that spends longest in MPI, whose times stand for the rank's
  int64_t begin = INT64_MAX;
  int64_t end = 0;
  CallTotals mpi;
  Cost working = 0;  ///< outside MPI
  Cost caused = 0;   ///< the others' waiting that goes back to this rank
  bool finished = false;
  CallSite ended_in;  ///< a call that never returned, if there was one
};

struct SiteFigures {
  SiteId site{};
  CallTotals totals;
  Spread time;
};

/// The waiting of one kind at one call site.
struct WaitState {
  WaitKind kind = WaitKind::late_sender;
  SiteId site{};
  uint64_t count = 0;
  Cost time = 0;
  RankCosts waiters;
  RankCosts late;          ///< who was waited for
  RankCosts first_causes;  ///< who it goes back to
};

struct Delay {
  DelayId id{};
  Cost direct = 0;    ///< the waiting for the late call
  Cost indirect = 0;  ///< the waiting for those that waited
};

/// The waiting that goes back to one cause of one delay.
struct CauseFigures {
  Lateness late;
  const Cause* cause = nullptr;
  Cost caused = 0;
  Cost passed_on = 0;  ///< the indirect part of that
};

struct Traffic {
  int32_t from = 0;
  int32_t to = 0;
  uint64_t messages = 0;
  uint64_t bytes = 0;
};

/// As the POP centre of excellence defines them; each is from 0 to 1.
struct Efficiency {
  double load_balance = 1;   ///< the mean of the ranks' work over the largest
  double communication = 1;  ///< the largest over the elapsed time
  double parallel() const { return load_balance * communication; }
};

struct Job {
  explicit Job(Trace source) : trace(std::move(source)) {}

  Trace trace;
  Waits waits;
  Chains chains;
  Table<DelayId, std::vector<Cause>> causes;

  int32_t size = 0;                      ///< the ranks that it had, recorded or not
  int64_t begin = 0;                     ///< when the first left MPI_Init
  int64_t end = 0;                       ///< when the last reached MPI_Finalize
  std::vector<RankFigures> ranks;        ///< those that were recorded, in order
  std::optional<Efficiency> efficiency;  ///< none if a filter took calls away
  // Each by falling time.
  std::vector<SiteFigures> sites;
  std::vector<WaitState> wait_states;
  std::vector<Delay> delays;
  Cost summed_time = 0;  ///< in calls that were summed up, whose waiting is unknown
  /// The time of calls that have no message or collective operation to tell their waiting by, as
  /// in one-sided communication and file access.
  Table<SiteId, Cost> unanalysed;

  Cost elapsed() const { return static_cast<Cost>(end - begin); }
  std::vector<int32_t> rank_numbers() const;
  std::vector<CauseFigures> cause_figures() const;  ///< the costliest first
  /// Whether the wait is in a call that the filters keep.
  bool shows(const Wait& wait) const { return trace.call(wait.call).count != 0; }
};

/// Null for a profile without MPI calls. It refers to `profile`.
std::shared_ptr<const Job> analyse_job(const Profile& profile);

/// The messages between each pair of ranks, by sender and then receiver. Collectives are not among
/// them.
std::vector<Traffic> traffic(const Trace& trace);

}  // namespace strata
