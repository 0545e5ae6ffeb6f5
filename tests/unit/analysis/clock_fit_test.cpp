#include "analysis/mpi/clock_fit.h"

#include <gtest/gtest.h>

#include <random>

namespace strata {
namespace {

constexpr int64_t second = 1'000'000'000;

TEST(ClockFit, FindsAnOffsetAndADriftToWithinTheLatency) {
  std::mt19937 random(1);
  std::exponential_distribution<double> queueing(1 / 300'000.0);
  for (double drift : {0.0, 40e-6, -200e-6}) {
    auto truth = [&](int64_t time) {
      return 3600 * second + static_cast<int64_t>(drift * static_cast<double>(time));
    };
    auto latency = [&] { return 5'000 + static_cast<int64_t>(queueing(random)); };
    std::vector<ShiftLimit> lower;
    std::vector<ShiftLimit> upper;
    for (int64_t time = 0; time < 1000 * second; time += second) {
      lower.push_back({time, truth(time) - latency()});
      upper.push_back({time + second / 2, truth(time + second / 2) + latency()});
    }
    ClockShift shift = fit_shift(lower, upper);
    for (int64_t time : {int64_t{0}, 1000 * second})
      EXPECT_LT(std::abs(shift.applied_to(time) - time - truth(time)), 10'000) << drift;
    EXPECT_LT(shift.error, 10'000);
  }
}

TEST(ClockFit, KeepsACalendarThatTheTrafficAllows) {
  ClockShift shift = fit_shift({{0, -second, true}}, {{0, 5 * second}});
  EXPECT_EQ(shift.offset, 0);
  EXPECT_EQ(shift.error, 5 * second);
}

TEST(ClockFit, OtherwiseTrustsTheSideThatWaited) {
  auto seconds = [](const std::vector<ShiftLimit>& lower, const std::vector<ShiftLimit>& upper) {
    return static_cast<double>(fit_shift(lower, upper).offset) / second;
  };
  EXPECT_NEAR(seconds({{0, second, true}}, {{0, 5 * second}}), 1, 0.01);
  EXPECT_NEAR(seconds({{0, second}}, {{0, 5 * second, true}}), 5, 0.01);
  EXPECT_NEAR(seconds({{0, second}}, {{0, 5 * second}}), 3, 0.01);
  // Two waits that agree outweigh one that stands alone.
  EXPECT_NEAR(seconds({{0, second}, {second, second - 100, true}, {2 * second, second - 200, true}},
                      {{0, 5 * second, true}}),
              1, 0.01);
}

}  // namespace
}  // namespace strata
