// Finds how far one clock must be moved, from limits that hold at various moments.
#pragma once

#include <cstdint>
#include <vector>

namespace strata {

/// At `time`, the shift is at least or at most `shift`. All in nanoseconds.
struct ShiftLimit {
  int64_t time = 0;
  int64_t shift = 0;
  /// It comes from a call that was waiting, and so probably returned as soon as it could.
  bool is_tight = false;
};

struct ClockShift {
  int64_t origin = 0;
  int64_t offset = 0;  ///< at `origin`
  double drift = 0;
  int64_t error = 0;  ///< the most that the limits let it be off by

  int64_t applied_to(int64_t time) const {
    return time + offset + static_cast<int64_t>(drift * static_cast<double>(time - origin));
  }
};

/// No shift at all if the limits allow that. It drifts only if they demand it.
ClockShift fit_shift(const std::vector<ShiftLimit>& lower, const std::vector<ShiftLimit>& upper);

}  // namespace strata
