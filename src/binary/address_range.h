// A span of addresses, and finding the one that holds an address.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace strata {

struct AddressRange {
  uint64_t start = 0;
  uint64_t end = 0;

  bool contains(uint64_t address) const { return start <= address && address < end; }
  uint64_t size() const { return end - start; }
};

template <class Range>
void sort_by_start(std::vector<Range>& ranges) {
  std::stable_sort(ranges.begin(), ranges.end(),
                   [](const Range& a, const Range& b) { return a.start < b.start; });
}

/// The last of the sorted `ranges` that starts at or before `address`, or null.
template <class Range>
const Range* range_before(const std::vector<Range>& ranges, uint64_t address) {
  auto next = std::partition_point(ranges.begin(), ranges.end(),
                                   [&](const Range& range) { return range.start <= address; });
  return next == ranges.begin() ? nullptr : &next[-1];
}

/// The one of the sorted `ranges` that holds `address`, or null.
template <class Range>
const Range* range_at(const std::vector<Range>& ranges, uint64_t address) {
  const Range* range = range_before(ranges, address);
  return range && range->contains(address) ? range : nullptr;
}

}  // namespace strata
