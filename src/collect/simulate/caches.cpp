#include "collect/simulate/caches.h"

#include <utility>

namespace strata::simulating {

static_assert(2 * most_first_level_lines < UINT16_MAX);

FirstLevel::FirstLevel(const Hierarchy& caches)
    : ways_(1 + caches.instructions.lines() + caches.data.lines()),
      sets_{Sets(caches.instructions), Sets(caches.data)},
      first_ways_{1, static_cast<uint32_t>(1 + caches.instructions.lines())} {}

bool FirstLevel::misses(Side side, uint64_t first, uint64_t last, uint64_t now) {
  constexpr unsigned way_bits = 16;
  const Sets& sets = sets_[side];
  bool missed = false;
  for (uint64_t line = first >> sets.line_bits(); line <= last >> sets.line_bits(); ++line) {
    // The least of these keys is the way that holds the line, or else the one to evict. Finding it
    // takes no branch that depends on the data.
    uint64_t least = UINT64_MAX;
    uint64_t start = first_ways_[side] + sets.first_way(line);
    for (uint64_t i = start; i < start + sets.ways(); ++i) {
      uint64_t age = (ways_[i].used + 1) & -static_cast<uint64_t>(ways_[i].line != line);
      least = std::min(least, age << way_bits | i);
    }
    auto way = static_cast<uint16_t>(least);
    missed |= least >> way_bits != 0;
    ways_[way] = {line, now};
    hints_[size_t{side} * hints_per_side + line % hints_per_side] = way;
  }
  return missed;
}

bool LastLevel::misses(uint64_t first, uint64_t last) {
  bool missed = false;
  for (uint64_t line = first >> sets_.line_bits(); line <= last >> sets_.line_bits(); ++line) {
    uint64_t* way = &lines_[sets_.first_way(line)];
    uint64_t moved = line + 1;
    for (const uint64_t* end = way + sets_.ways(); way != end;) {
      std::swap(moved, *way++);
      if (moved == line + 1 || moved == 0)
        break;
    }
    missed |= moved != line + 1;
  }
  return missed;
}

}  // namespace strata::simulating
