// Caches that evict the line least recently used, and allocate on a write.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <utility>

#include "collect/simulate/geometry.h"
#include "collect/simulate/sparse_array.h"

namespace strata::simulating {

/// Set in the address of a fetch, so that one table serves both first-level caches.
constexpr uint64_t fetch_mark = uint64_t{1} << 62;

/// Finds a line's set. Some processors have a number of sets that is no power of two.
class Sets {
 public:
  explicit Sets(const Geometry& geometry)
      : count_(geometry.sets()),
        ways_(geometry.ways),
        line_bits_(std::countr_zero(geometry.line_size)),
        set_bits_(std::bit_width(count_) - 1) {}

  uint32_t ways() const { return ways_; }
  uint64_t line_size() const { return uint64_t{1} << line_bits_; }
  uint64_t line_of(uint64_t address) const { return address & -line_size(); }
  uint64_t first_way(uint64_t address) const {
    uint64_t line = address >> line_bits_;
    return ways_ * (count_ & (count_ - 1) ? line % count_ : line & (count_ - 1));
  }
  /// Tells the lines of one set apart.
  uint64_t tag_of(uint64_t address) const { return address >> line_bits_ >> set_bits_; }

 private:
  uint64_t count_;
  uint32_t ways_;
  unsigned line_bits_;
  unsigned set_bits_;
};

/// A thread's caches of instructions and data.
///
/// Nearly every access hits, so a hit searches no set and reorders none: a table of hints says
/// which way held the address last, and each way keeps the time of its last use.
class FirstLevel {
 public:
  /// Time goes by in steps of this, which leaves room for the number of a way.
  static constexpr uint64_t tick = most_ways;

  explicit FirstLevel(const Hierarchy& caches);
  FirstLevel(const FirstLevel&) = delete;

  /// The quick test, which may fail for a line that is there. `room` is the line size less the size
  /// of the access.
  bool surely_hits(uint64_t address, uint64_t room, uint64_t now) {
    Way* way = hints_[hint_of(address)];
    if (address - *way > room) [[unlikely]]
      return false;
    way[to_time] = now;
    return true;
  }

  uint64_t line_size_at(uint64_t address) const { return side_of(address).sets.line_size(); }

  /// Whether either line of the bytes from `first` to `last` was missing.
  bool misses(uint64_t first, uint64_t last, uint64_t now) {
    const Side& side = side_of(first);
    bool missed = false;
    for (uint64_t address = first;; address = last) {
      missed |= touch(side, address, now);
      if ((address ^ last) < side.sets.line_size()) [[likely]]
        return missed;
    }
  }

 private:
  /// The address of a line. Its time is far away, since a store beside it would delay the next
  /// load.
  using Way = uint64_t;
  static constexpr size_t to_time = 2 * most_first_level_lines + 256;

  struct Side {
    Sets sets;
    Way* ways;
  };

  const Side& side_of(uint64_t address) const { return sides_[(address & fetch_mark) != 0]; }

  static constexpr size_t hint_count = 8192;
  static size_t hint_of(uint64_t address) { return address / 64 % hint_count; }

  /// Returns the way that holds the line, or else the one to evict. That takes no branch that
  /// depends on the times.
  static Way* find(Way* set, uint32_t ways, uint64_t line) {
    uint64_t least = UINT64_MAX;
#pragma GCC unroll 8
    for (uint32_t i = 0; i < ways; ++i) {
      if (set[i] == line) [[unlikely]]
        return set + i;
      least = std::min(least, set[i + to_time] + i);
    }
    return set + least % tick;
  }

  bool touch(const Side& side, uint64_t address, uint64_t now) {
    constexpr uint32_t usual_ways = 8;
    uint64_t line = side.sets.line_of(address);
    Way* set = side.ways + side.sets.first_way(address & ~fetch_mark);
    Way* way = side.sets.ways() == usual_ways ? find(set, usual_ways, line)
                                              : find(set, side.sets.ways(), line);
    hints_[hint_of(address)] = way;
    way[to_time] = now;
    return std::exchange(*way, line) != line;
  }

  std::array<Way*, hint_count> hints_;
  SparseArray<Way> ways_{2 * to_time};
  std::array<Side, 2> sides_;  // data first
};

/// The cache that a process's threads share. Each set is in order of use.
class LastLevel {
 public:
  explicit LastLevel(const Geometry& geometry);

  /// The tags are themselves far too many for the processor's nearer caches.
  /// GCC takes a call of it for one without effect.
  [[gnu::always_inline]] void prefetch(uint64_t address) const {
    __builtin_prefetch(&tags_[sets_.first_way(address)], 1);
  }

  /// As in `FirstLevel`, but without `fetch_mark`.
  bool misses(uint64_t first, uint64_t last) {
    bool missed = touch(first);
    if ((first ^ last) >= sets_.line_size()) [[unlikely]]
      missed |= touch(last);
    return missed;
  }

 private:
  bool touch(uint64_t address);

  Sets sets_;
  SparseArray<uint32_t> tags_;  // 0 in an empty way
};

}  // namespace strata::simulating
