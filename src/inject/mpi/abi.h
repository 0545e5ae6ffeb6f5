// What the two families of MPI libraries fix in their mpi.h. A test compares it with the headers.
#pragma once

#include <cstdint>

namespace strata::mpi {

/// What a status says of a message.
struct Arrival {
  int32_t source;
  int32_t tag;
  uint64_t bytes;
  bool cancelled;
};

struct Abi {
  bool has_pointer_handles;  ///< or else they are `int`
  int32_t any_source;
  int32_t proc_null;
  int32_t root;
  int32_t cartesian;
  int32_t graph;
  uint64_t in_place;
  uint64_t status_ignore;
  uint32_t status_size;
  // The predefined communicators, as Fortran numbers them. An `int` handle is that number.
  int32_t world;
  int32_t self;
  int32_t null_communicator;

  /// `word` is a register or stack slot, of which an `int` fills only half.
  uint64_t handle(uint64_t word) const {
    return has_pointer_handles ? word : static_cast<uint32_t>(word);
  }

  uint64_t handle_at(const void* array, uint64_t index = 0) const {
    return has_pointer_handles ? static_cast<const uint64_t*>(array)[index]
                               : static_cast<const uint32_t*>(array)[index];
  }

  Arrival arrival(const void* statuses, uint64_t index = 0) const {
    const auto* words = static_cast<const uint32_t*>(statuses) + index * (status_size / 4);
    auto number = [&](int at) { return static_cast<int32_t>(words[at]); };
    if (has_pointer_handles)
      return {number(0), number(1), words[4] | uint64_t{words[5]} << 32, words[3] != 0};
    return {number(2), number(3), words[0] | uint64_t{words[1] >> 1} << 32, (words[1] & 1) != 0};
  }
};

constexpr uint32_t largest_status = 24;
/// The error classes up to this one are of a bad buffer, count, type, tag, communicator or rank.
constexpr int32_t last_argument_error = 6;

constexpr Abi open_mpi{.has_pointer_handles = true,
                       .any_source = -1,
                       .proc_null = -2,
                       .root = -4,
                       .cartesian = 1,
                       .graph = 2,
                       .in_place = 1,
                       .status_ignore = 0,
                       .status_size = 24,
                       .world = 0,
                       .self = 1,
                       .null_communicator = 2};

constexpr Abi mpich{.has_pointer_handles = false,
                    .any_source = -2,
                    .proc_null = -1,
                    .root = -3,
                    .cartesian = 2,
                    .graph = 1,
                    .in_place = UINT64_MAX,
                    .status_ignore = 1,
                    .status_size = 20,
                    .world = 0x44000000,
                    .self = 0x44000001,
                    .null_communicator = 0x04000000};

}  // namespace strata::mpi
