// Finds the set that holds a line. Some processors have a number of sets that is no power of two.
#pragma once

#include <bit>
#include <cstdint>

#include "wire/count_simulation.h"

namespace strata::translator::simulate {

class Sets {
 public:
  constexpr Sets() = default;
  explicit Sets(const wire::count::Geometry& geometry)
      : count_(geometry.sets()),
        mask_(count_ - 1),
        line_size_(geometry.line_size),
        ways_(geometry.ways),
        line_bits_(std::countr_zero(geometry.line_size)),
        tag_shift_(line_bits_ + std::bit_width(count_) - 1) {}

  uint64_t count() const { return count_; }
  uint32_t ways() const { return ways_; }
  uint64_t line_size() const { return line_size_; }
  unsigned line_bits() const { return line_bits_; }
  uint64_t line_of(uint64_t address) const { return address & -line_size_; }
  bool share_line(uint64_t first, uint64_t last) const { return (first ^ last) < line_size_; }

  uint64_t set_of(uint64_t address) const {
    uint64_t line = address >> line_bits_;
    if (count_ & mask_) [[unlikely]]
      return line % count_;
    return line & mask_;
  }
  /// Tells the lines of one set apart.
  uint64_t tag_of(uint64_t address) const { return address >> tag_shift_; }

 private:
  uint64_t count_ = 0;
  uint64_t mask_ = 0;
  uint64_t line_size_ = 0;
  uint32_t ways_ = 0;
  unsigned line_bits_ = 0;
  unsigned tag_shift_ = 0;
};

}  // namespace strata::translator::simulate
