// What the recorder and a translated program share about simulated caches and branches.
//
// Each thread simulates for itself, and adds the events up in a `Tally`; see count_tally.h.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "wire/flag.h"

namespace strata::wire::count {

/// In callgrind's order. Each kind of miss is in the order of fetches, reads and writes.
enum Event : uint8_t {
  reads,
  writes,
  first_level_misses,
  last_level_misses = first_level_misses + 3,
  branches = last_level_misses + 3,
  branch_misses,
  indirect_branches,
  indirect_misses,
  event_count,
};

struct Geometry {
  uint64_t size = 0;  ///< in bytes
  uint32_t ways = 0;
  uint32_t line_size = 0;

  uint64_t lines() const { return size / line_size; }
  uint64_t sets() const { return lines() / ways; }
};

constexpr uint32_t most_ways = 1024;
constexpr uint64_t most_first_level_lines = uint64_t{1} << 16;

/// The part of the session that concerns simulation.
struct Simulating {
  Flag cache;
  Flag branches;
  Geometry instructions;
  Geometry data;
  Geometry last_level;
};

/// An event that one instruction can have.
struct EventSource {
  uint32_t trace;
  uint8_t instruction;  ///< its position in the trace
  Event event;
  /// It happens once whenever the instruction runs. Each of the others takes the next counter.
  Flag is_certain;
};

struct EventSources {
  std::atomic<uint32_t> size;
  std::array<EventSource, 40'000'000> rows;
};

/// What goes with a thread from one `Counts` to the next.
struct SimulatedThread {
  /// Grows by one with each instruction, read and write, when their trace is left.
  uint64_t clock;
  uint64_t writes;
  std::array<uint64_t, event_count - branches> branch_totals;

  // The translator's own.
  uint64_t tables;               ///< the address of its first-level caches and its predictor
  std::array<uint64_t, 4> lent;  ///< the program's r8 to r11
  uint64_t flags;                ///< the program's while a check needs them, as `lahf; seto al`
  uint64_t fs_base;
  std::array<uint64_t, 2> kept;  ///< for the length of one instruction
};

/// Where a `Counts` has one of its tallies.
struct TallyPlace {
  uint64_t address;  ///< in the program; 0 if there is none
  uint32_t slot;     ///< 0 if the counts are ignored
};

struct SimulatedCounts {
  SimulatedThread thread;
  TallyPlace cache_tally;
  TallyPlace branch_tally;
};

}  // namespace strata::wire::count
