// What the agent tells the recorder of a program's MPI calls, in terms of no particular library.
#pragma once

#include <cstdint>

#include "wire/flag.h"

namespace strata::wire::mpi_records {

/// The first byte of each record.
enum class Type : uint8_t { function, joined, communicator, renamed, call, stalled };

constexpr uint16_t function_limit = 512;

/// When one rank fails, its launcher may kill every recorder at once. So the news is held back for
/// this many nanoseconds, in which they all save what they have.
constexpr int64_t time_to_save = 400'000'000;

// A peer is a rank of the communicator, or one of these.
constexpr int32_t any_peer = -1;
constexpr int32_t no_peer = -2;
constexpr int32_t any_tag = -1;

/// Sent before a function's first call. Followed by its name.
struct FunctionName {
  Type type = Type::function;
  uint16_t function;
};

/// The process has become a rank. Followed by the launcher's name for the job, if it has one.
struct Joined {
  Type type = Type::joined;
  int32_t rank;
  int32_t size;
};

/// A new meaning for a handle. Followed by the rank in the job of each member and then of each
/// remote member, as `int32_t`; these are negative for processes of other jobs.
struct NewCommunicator {
  enum class Origin : uint8_t { listed, copy, world, self };
  Type type = Type::communicator;
  Origin origin;
  uint16_t function;
  int32_t tag;  ///< tells apart those that threads make at once
  uint32_t remote_size;
  uint64_t handle;
  uint64_t parent;  ///< 0 if there is none
};

/// Followed by the name.
struct Renamed {
  Type type = Type::renamed;
  uint64_t handle;
};

/// Followed by its `Step`s.
struct Call {
  enum class State : uint8_t {
    returned,  ///< one call, or `count` tests from one stack that found nothing
    partial,   ///< only the first steps of the thread's next call
    polling,   ///< such tests so far; a later record replaces it
    last,      ///< it will never return
    sampled,   ///< the thread's next sample, whose time is `left`, lies within this call
  };
  Type type = Type::call;
  State state;
  uint16_t function;
  int32_t tid;
  uint64_t stack;  ///< a named stack; 0 if unknown
  uint64_t count;
  int64_t entered;  ///< CLOCK_MONOTONIC
  int64_t left;
  int64_t inside;
};

/// As `TransferKind` in the model.
enum class Pattern : uint8_t {
  send,
  receive,
  probe,
  barrier,
  all_to_all,
  one_to_all,
  all_to_one,
  prefix,
  neighbours,
};

/// One thing that a call did.
struct Step {
  enum class Action : uint8_t {
    transfer,   ///< from start to end
    start,      ///< a transfer that `request` stands for
    prepare,    ///< a persistent `request`
    activate,   ///< starts what was prepared
    complete,   ///< gives the peer, tag and size, if it was a receive
    cancel,     ///< it completed by being cancelled
    release,    ///< nobody will wait for `request`
    hand_over,  ///< `successor` stands for `request` from now on
    move,       ///< bytes that have no partner to match, as in MPI_Put
    lose_track  ///< the call failed, and nobody can say what it sent or received
  };
  Action action;
  Pattern pattern;
  Flag is_second;  ///< it shares its request with the step before
  int32_t peer;
  int32_t tag;
  uint64_t request;
  union {
    uint64_t communicator;
    uint64_t successor;
  };
  uint64_t sent;
  uint64_t received;
};

/// The ring was full.
struct Stalled {
  Type type = Type::stalled;
  uint64_t waited;  ///< nanoseconds
  uint64_t lost;    ///< records
};

}  // namespace strata::wire::mpi_records
