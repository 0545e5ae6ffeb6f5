// Caches that evict the line least recently used, and allocate on a write.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <vector>

#include "collect/simulate/geometry.h"
#include "collect/simulate/sparse_array.h"

namespace strata::simulating {

/// Finds a line's set. Some processors have a number of sets that is no power of two.
class Sets {
 public:
  explicit Sets(const Geometry& geometry)
      : count_(geometry.sets()),
        ways_(geometry.ways),
        line_bits_(std::countr_zero(geometry.line_size)) {}

  uint32_t ways() const { return ways_; }
  unsigned line_bits() const { return line_bits_; }
  uint64_t first_way(uint64_t line) const {
    return ways_ * (count_ & (count_ - 1) ? line % count_ : line & (count_ - 1));
  }

 private:
  uint64_t count_;
  uint32_t ways_;
  unsigned line_bits_;
};

/// A thread's caches of instructions and data.
///
/// Nearly every access hits, so a hit searches no set and reorders none: a table of hints says
/// which way held the line last, and each way keeps the time of its last use.
class FirstLevel {
 public:
  enum Side : uint8_t { instructions, data };
  static constexpr uint32_t hints_per_side = 8192;

  struct Way {
    uint64_t line = UINT64_MAX;
    uint64_t used = 0;
  };

  explicit FirstLevel(const Hierarchy& caches);

  /// The quick test, which may fail for a line that is there. `first_hint` is the side's.
  bool surely_hits(uint32_t first_hint, uint64_t line, uint64_t last_line, uint64_t now) {
    Way& way = ways_[hints_[first_hint + line % hints_per_side]];
    if ((way.line ^ line) | (line ^ last_line)) [[unlikely]]
      return false;
    way.used = now;
    return true;
  }

  /// Whether any line of the bytes from `first` to `last` was missing.
  bool misses(Side side, uint64_t first, uint64_t last, uint64_t now);

 private:
  std::array<uint16_t, size_t{2} * hints_per_side> hints_{};
  std::vector<Way> ways_;  // the first is never used, and hints begin there
  std::array<Sets, 2> sets_;
  std::array<uint32_t, 2> first_ways_;
};

/// The cache that a process's threads share. Each set is in order of use.
class LastLevel {
 public:
  explicit LastLevel(const Geometry& geometry) : sets_(geometry), lines_(geometry.lines()) {}

  /// As in `FirstLevel`.
  bool misses(uint64_t first, uint64_t last);

 private:
  Sets sets_;
  SparseArray<uint64_t> lines_;  // each plus one
};

}  // namespace strata::simulating
