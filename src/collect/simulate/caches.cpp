#include "collect/simulate/caches.h"

#include <utility>

namespace strata::simulating {

FirstLevel::FirstLevel(const Hierarchy& caches)
    : sides_{Side{Sets(caches.data), ways_.data()},
             Side{Sets(caches.instructions), &ways_[caches.data.lines()]}} {
  constexpr Way empty = uint64_t{1} << 63;
  std::fill_n(ways_.data(), caches.data.lines() + caches.instructions.lines(), empty);
  hints_.fill(ways_.data());
}

LastLevel::LastLevel(const Geometry& geometry) : sets_(geometry), tags_(geometry.lines()) {
  madvise(tags_.data(), geometry.lines() * sizeof(uint32_t), MADV_HUGEPAGE);
}

bool LastLevel::touch(uint64_t address) {
  // Only a small cache has longer tags than fit, and two of those then agree once in 2^31.
  uint64_t whole = sets_.tag_of(address);
  uint32_t tag = (whole + (whole >> 31) * 0x9e3779b1) << 1 | 1;
  uint32_t* way = &tags_[sets_.first_way(address)];
  uint32_t moved = tag;
  for (const uint32_t* end = way + sets_.ways(); way != end;) {
    std::swap(moved, *way++);
    if (moved == tag || moved == 0)
      break;
  }
  return moved != tag;
}

}  // namespace strata::simulating
