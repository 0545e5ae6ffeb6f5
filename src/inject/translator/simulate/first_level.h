// A thread's caches of data and instructions, which evict the line least recently used.
//
// Nearly every access hits, so a hit searches no set and reorders none. Each line in a cache has a
// cell with the time of its last use, at a place that translated code finds from the address alone.
// The ways of a set only list their cells. No time is 0.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "inject/translator/simulate/sets.h"

namespace strata::translator::simulate {

inline constinit Sets data_sets;
inline constinit Sets fetch_sets;

using Ways = std::array<uint32_t, wire::count::most_first_level_lines>;

/// The way to evict. That takes no branch that depends on the times.
template <class TimeOf>
[[gnu::always_inline]] inline uint32_t& oldest_way(Ways& ways, const Sets& sets, uint64_t address,
                                                   TimeOf time_of) {
  constexpr uint32_t usual_ways = 8;
  uint32_t* set = &ways[sets.set_of(address) * sets.ways()];
  uint64_t least = UINT64_MAX;
  auto search = [&](uint32_t count) {
#pragma GCC unroll 8
    for (uint32_t i = 0; i < count; ++i)
      least = std::min(least, time_of(set[i]) * wire::count::most_ways + i);
  };
  if (sets.ways() == usual_ways)
    search(usual_ways);
  else
    search(sets.ways());
  return set[least % wire::count::most_ways];
}

/// A line's cell is chosen by the low bits of its number. If another line takes that, it moves to
/// its way's spare cell, where only `misses` finds it.
struct DataCache {
  static constexpr uint32_t chosen_cells = 8192;

  struct Cell {
    uint64_t line;  ///< its address; 0 if there is none
    uint64_t time;
  };

  std::array<Cell, chosen_cells + wire::count::most_first_level_lines> cells;
  Ways ways;
  std::array<uint16_t, wire::count::most_first_level_lines> spares_used;  ///< by set

  static uint32_t cell_of(uint64_t address) {
    return (address >> data_sets.line_bits()) % chosen_cells;
  }

  /// On zeroed memory.
  void begin() {
    for (uint32_t way = 0; way < data_sets.count() * data_sets.ways(); ++way)
      ways[way] = chosen_cells + way;
  }

  [[gnu::always_inline]] bool misses(uint64_t address, uint64_t now) {
    uint64_t line = data_sets.line_of(address);
    uint32_t chosen = cell_of(address);
    if (cells[chosen].line == line) {
      cells[chosen].time = now;
      return false;
    }
    if (cells[chosen].line) [[unlikely]] {
      if (!line)  // a null pointer, which is about to fault
        return false;
      move_to_spare(chosen);
    }
    uint16_t& spares = spares_used[data_sets.set_of(address)];
    uint32_t* moved = spares ? way_with(line) : nullptr;
    uint32_t& way = moved ? *moved : oldest_way(ways, data_sets, address, [&](uint32_t cell) {
      return cells[cell].time;
    });
    spares -= way >= chosen_cells && cells[way].line;
    cells[way].line = 0;
    cells[chosen] = {line, now};
    way = chosen;
    return !moved;
  }

 private:
  [[gnu::always_inline]] uint32_t* way_with(uint64_t line) {
    uint32_t* set = &ways[data_sets.set_of(line) * data_sets.ways()];
    for (uint32_t* way = set; way != set + data_sets.ways(); ++way) {
      if (cells[*way].line == line)
        return way;
    }
    return nullptr;
  }

  [[gnu::noinline]] void move_to_spare(uint32_t chosen) {
    uint32_t* way = way_with(cells[chosen].line);
    *way = chosen_cells + (way - ways.data());
    cells[*way] = cells[chosen];
    ++spares_used[data_sets.set_of(cells[chosen].line)];
  }
};

/// The translator gives each line of code a cell of its own, from 1. Its time is 0 while the line
/// is not in the cache.
struct FetchCache {
  static constexpr uint32_t most_cells = 1U << 24;

  Ways ways;
  std::array<uint64_t, most_cells> times;

  [[gnu::always_inline]] bool misses(uint64_t address, uint32_t cell, uint64_t now) {
    bool missed = times[cell] == 0;
    if (missed) {
      uint32_t& way = oldest_way(ways, fetch_sets, address, [&](uint32_t at) { return times[at]; });
      times[way] = 0;
      way = cell;
    }
    times[cell] = now;
    return missed;
  }
};

}  // namespace strata::translator::simulate
