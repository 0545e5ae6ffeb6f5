// Lengths of time in the order in which they ended, for asking about any interval.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace strata {

template <class Item>
class Series {
 public:
  void add(int64_t time, double length, Item item) {
    times_.push_back(time);
    sums_.push_back(sums_.back() + length);
    items_.push_back(item);
  }

  /// Of the items after `from` and up to `to`.
  double total(int64_t from, int64_t to) const {
    return from < to ? sums_[count_until(to)] - sums_[count_until(from)] : 0;
  }

  /// Calls `take(item, length)` for those items. Very many are sampled by their lengths, so that a
  /// rank which serves a thousand others costs no more to follow than any.
  template <class Take>
  void visit(int64_t from, int64_t to, Take take) const {
    constexpr size_t most = 251;  // a prime, which the rounds of a loop are unlikely to share
    size_t first = count_until(from);
    size_t last = std::max(first, count_until(to));
    for (size_t index = first; last - first <= most && index < last; ++index)
      take(items_[index], sums_[index + 1] - sums_[index]);
    double step = (sums_[last] - sums_[first]) / most;
    for (size_t pick = 0; last - first > most && pick < most; ++pick) {
      auto next = std::upper_bound(sums_.begin() + first + 1, sums_.begin() + last,
                                   sums_[first] + (pick + 0.5) * step);
      take(items_[next - sums_.begin() - 1], step);
    }
  }

 private:
  size_t count_until(int64_t time) const {
    return std::ranges::upper_bound(times_, time) - times_.begin();
  }

  std::vector<int64_t> times_;
  std::vector<double> sums_{0};  ///< of the lengths before each item
  std::vector<Item> items_;
};

}  // namespace strata
