// The anonymous mappings that are live, any part of which can be unmapped.
#pragma once

#include <algorithm>
#include <cstdint>

#include "inject/heap/own_memory.h"

namespace strata::heap {

struct Range {
  uint64_t start;
  uint64_t end;
  uint64_t born;
  uint32_t site;
  bool is_allocators;  ///< an allocator mapped it, to cut blocks from
};

class RangeTable {
 public:
  /// It must overlap no other.
  bool add(const Range& range) {
    size_t place = first_below(range.end);
    if (!ranges_.push_back(range))
      return false;
    for (size_t i = ranges_.size() - 1; i > place; --i)
      ranges_[i] = ranges_[i - 1];
    ranges_[place] = range;
    return true;
  }

  /// Calls `visit(part, is_whole)` for each part of a range that goes.
  template <class Visit>
  void remove(uint64_t start, uint64_t end, Visit visit) {
    for (size_t i = first_below(end); i < ranges_.size() && ranges_[i].end > start;) {
      Range whole = ranges_[i];
      Range part = whole;
      part.start = std::max(start, whole.start);
      part.end = std::min(end, whole.end);
      visit(part, part.start == whole.start && part.end == whole.end);
      for (size_t j = i + 1; j < ranges_.size(); ++j)
        ranges_[j - 1] = ranges_[j];
      ranges_.shrink_to(ranges_.size() - 1);
      if (whole.end > end && add({end, whole.end, whole.born, whole.site, whole.is_allocators}))
        ++i;
      if (whole.start < start)
        add({whole.start, start, whole.born, whole.site, whole.is_allocators});
    }
  }

  const OwnVector<Range>& rows() const { return ranges_; }

 private:
  size_t first_below(uint64_t address) const {
    auto is_above = [&](const Range& range) { return range.start >= address; };
    return std::ranges::partition_point(ranges_, is_above) - ranges_.begin();
  }

  OwnVector<Range> ranges_;  // highest first, the order in which the kernel hands them out
};

}  // namespace strata::heap
