#include "analysis/mpi/clock_fit.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace strata {
namespace {

/// Linux never slews a clock by more than half of this.
constexpr double greatest_drift = 1e-3;

struct Gap {
  ShiftLimit low;
  ShiftLimit high;
  int64_t width() const { return high.shift - low.shift; }
};

Gap gap_between(const std::vector<ShiftLimit>& lower, const std::vector<ShiftLimit>& upper,
                int64_t origin, double drift) {
  auto at_origin = [&](const ShiftLimit& limit) {
    return limit.shift - static_cast<int64_t>(drift * static_cast<double>(limit.time - origin));
  };
  Gap gap{std::ranges::max(lower, {}, at_origin), std::ranges::min(upper, {}, at_origin)};
  gap.low.shift = at_origin(gap.low);
  gap.high.shift = at_origin(gap.high);
  return gap;
}

/// The gap's width is a concave function of the drift.
double widest_drift(const std::vector<ShiftLimit>& lower, const std::vector<ShiftLimit>& upper,
                    int64_t origin) {
  double least = -greatest_drift;
  double most = greatest_drift;
  while (most - least > 1e-10) {
    double middle = std::midpoint(least, most);
    Gap gap = gap_between(lower, upper, origin, middle);
    (gap.low.time > gap.high.time ? least : most) = middle;
  }
  return least;
}

}  // namespace

ClockShift fit_shift(const std::vector<ShiftLimit>& lower, const std::vector<ShiftLimit>& upper) {
  if (lower.empty() || upper.empty())
    return {};
  ClockShift shift{.origin = lower.front().time};
  Gap gap = gap_between(lower, upper, shift.origin, 0);
  if (gap.width() < 0) {
    shift.drift = widest_drift(lower, upper, shift.origin);
    gap = gap_between(lower, upper, shift.origin, shift.drift);
  }
  auto [low, high] = gap;
  if (shift.drift == 0 && low.shift <= 0 && high.shift >= 0)
    shift.offset = 0;
  else if (gap.width() > 0 && low.is_tight != high.is_tight)
    shift.offset = low.is_tight ? low.shift : high.shift;
  else
    shift.offset = std::midpoint(low.shift, high.shift);
  shift.error = std::max(std::abs(shift.offset - low.shift), std::abs(high.shift - shift.offset));
  return shift;
}

}  // namespace strata
