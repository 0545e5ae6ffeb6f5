#include "analysis/mpi/clock_fit.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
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

/// A guess at how far the truth lies beyond the nearest limit of one side. Calls that waited return
/// soon after they can, so on a side that is close to the truth, their limits are close together.
double slack_of(const std::vector<ShiftLimit>& limits, const ClockShift& line, int64_t nearest,
                int64_t width) {
  std::map<int64_t, int64_t> distances;  // by the millisecond, since one call may give several
  for (const ShiftLimit& limit : limits) {
    int64_t distance = std::abs(limit.shift - (line.applied_to(limit.time) - limit.time) - nearest);
    if (limit.is_tight && distance <= width)
      distances[limit.time / 1'000'000] = distance;
  }
  std::array<int64_t, 2> least{width, width};
  for (auto [time, distance] : distances)
    least = {std::min(least[0], distance), std::clamp(distance, least[0], least[1])};
  return 1 + static_cast<double>(least[1]) * (distances.empty() ? 1000 : 1);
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
  if (gap.width() <= 0) {
    shift.offset = std::midpoint(low.shift, high.shift);
  } else if (shift.drift != 0 || low.shift > 0 || high.shift < 0) {
    double below = slack_of(lower, shift, low.shift, gap.width());
    double above = slack_of(upper, shift, high.shift, gap.width());
    shift.offset =
        low.shift + std::llround(static_cast<double>(gap.width()) * below / (below + above));
  }
  shift.error = std::max(std::abs(shift.offset - low.shift), std::abs(high.shift - shift.offset));
  return shift;
}

}  // namespace strata
