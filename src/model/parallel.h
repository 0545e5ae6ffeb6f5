// What the ranks and threads of a parallel program did to one another. Times are as in `Sample`.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "model/table.h"

namespace strata {

/// A call of an MPI function, or several from one stack and thread that were summed up.
struct MpiCall {
  ThreadId thread{};
  StackId stack{};  ///< its innermost frame is the MPI function
  int64_t entered = 0;
  int64_t left = 0;  ///< `no_time` for a call that never returned
  uint64_t count = 1;
  int64_t inside = 0;  ///< nanoseconds within the calls; `left - entered` for a single one
  uint64_t sent = 0;   ///< bytes
  uint64_t received = 0;
  bool operator==(const MpiCall&) const = default;
};

enum class TransferKind : uint8_t {
  send,
  receive,
  probe,  ///< waits for a message, and leaves it to a later `receive`
  barrier,
  all_to_all,  ///< nobody finishes before all have begun, as in MPI_Allreduce
  one_to_all,
  all_to_one,
  prefix,      ///< each waits for the lower ranks, as in MPI_Scan
  neighbours,  ///< a collective whose pattern is not known
};

constexpr uint32_t no_call = UINT32_MAX;

/// One rank's side of a message, or its part in a collective operation. Those of one process are
/// matched in the order of their `order`.
struct Transfer {
  /// Positions in `Profile::mpi_calls`, from 0. They differ where the transfer does not block.
  uint32_t started_by = 0;
  uint32_t completed_by = 0;  ///< or `no_call`
  uint32_t order = 0;         ///< rises as the process starts transfers
  TransferKind kind = TransferKind::send;
  uint64_t communicator = 0;  ///< a `Communicator::key`
  int32_t peer = -1;          ///< the other side or the root, as `Process::rank` counts; else -1
  int32_t tag = 0;
  uint64_t sent = 0;  ///< bytes
  uint64_t received = 0;
  uint64_t count = 1;  ///< several that were summed up take as many places in their order
  bool operator==(const Transfer&) const = default;
};

struct Communicator {
  uint64_t key = 0;  ///< the same in all of its ranks
  std::string name;
  std::vector<int32_t> ranks;         ///< as `Process::rank` counts; empty for the whole job
  std::vector<int32_t> remote_ranks;  ///< the other group of an intercommunicator
  bool operator==(const Communicator&) const = default;
};

/// One moment on two clocks, for putting the ranks of a job on one time axis.
struct ClockReading {
  ProcessId process{};
  int64_t time = 0;
  int64_t reference = 0;  ///< nanoseconds since 1970, as the process's machine believes
  uint64_t clock = 0;     ///< equal for processes that read one monotonic clock
  bool operator==(const ClockReading&) const = default;
};

/// One thread's part in some runs of an OpenMP parallel region. Rows add up. In nanoseconds.
struct RegionPart {
  StackId opener{};   ///< the code that opened the region
  LocationId body{};  ///< the entry of its outlined function, if known
  ThreadId thread{};
  uint32_t member = 0;  ///< the thread's number in the team
  uint32_t team = 0;    ///< how many threads the team had
  uint32_t level = 0;   ///< how many regions enclose it
  uint64_t runs = 0;
  int64_t elapsed = 0;  ///< the region's length, in the rows of member 0 alone
  int64_t work = 0;
  int64_t starved = 0;   ///< the part of `work` for which the thread was ready but had no CPU
  int64_t starting = 0;  ///< from the opening to the thread's first work
  /// Time outside all regions, just before. A row whose opener is the root has that after the last.
  int64_t serial = 0;
  bool operator==(const RegionPart&) const = default;
};

enum class ThreadWaitKind : uint8_t { barrier, lock, tasks };

/// Waiting at one place within a parallel region, for one other thread. Rows add up.
struct ThreadWait {
  StackId opener{};  ///< with `body`, as in `RegionPart`
  LocationId body{};
  ThreadWaitKind kind = ThreadWaitKind::barrier;
  ThreadId thread{};
  LocationId place{};
  ThreadId culprit{};
  int32_t culprit_member = -1;
  LocationId culprit_place{};  ///< such as where it took the lock
  uint64_t count = 0;
  int64_t time = 0;
  int64_t imbalance = 0;  ///< the part of `time` that is due to the culprit's having had more work
  bool operator==(const ThreadWait&) const = default;
};

}  // namespace strata
