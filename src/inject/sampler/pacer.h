// Decides which of a thread's signals become samples, and how much CPU time each stands for.
#pragma once

#include <algorithm>
#include <cstdint>

namespace strata::agent {

/// Two sources signal a thread. Its CPU timer fires at every scheduler tick that finds it running,
/// in the program or in the kernel. A perf event, if the recorder could attach one, fires once a
/// period, but only in the program. So ticks measure system time, and user time until perf does.
///
/// A weight is what the source's rate implies, not the time since the last sample: a long system
/// call delays its signal, and would then take the time of the code that ran before it.
class Pacer {
 public:
  struct Verdict {
    uint64_t weight = 0;  ///< 0: take no sample
    bool in_kernel = false;
  };

  Pacer() = default;
  /// `user` and `system` are the thread's tick-counted times so far.
  Pacer(uint64_t period, uint64_t user, uint64_t system)
      : period_(period), user_(user), system_(system) {}

  /// Signals that came during a walk are delivered right after it. If they were all taken, a walk
  /// that is longer than the period would never let the program run. Times are exact CPU times.
  void note_walk(uint64_t start, uint64_t end) { resume_clock_ = end + (end - start); }
  bool is_resting(uint64_t clock) const { return clock < resume_clock_; }

  Verdict on_perf(uint64_t clock) {
    bool was_queued = clock - perf_clock_ < period_ / 4;  // behind a blocked signal
    perf_clock_ = clock;
    user_since_perf_ = 0;
    return {was_queued ? 0 : period_};
  }

  Verdict on_tick(uint64_t user, uint64_t system) {
    uint64_t user_step = std::min(user - user_, longest_user_step);
    uint64_t system_step = system - system_;
    user_ = user;
    system_ = system;
    bool perf_is_firing = user_since_perf_ < 3 * std::max(period_, user_step);
    user_since_perf_ = std::min(user_since_perf_ + user_step, never);
    if (system_step > 0)
      return {due(system_owed_, system_step), true};
    return {perf_is_firing ? 0 : due(user_owed_, user_step)};
  }

 private:
  /// A tick in the program is signalled at once, so a longer step means that the signal was blocked
  /// and that the time was spent elsewhere. No kernel ticks more slowly than this.
  static constexpr uint64_t longest_user_step = 10'000'000;
  static constexpr uint64_t never = UINT64_MAX / 2;

  /// Thins out the ticks if fewer samples were asked for.
  uint64_t due(uint64_t& owed, uint64_t step) const {
    owed += step;
    if (owed + step / 2 < period_)
      return 0;
    uint64_t weight = owed;
    owed = 0;
    return weight;
  }

  uint64_t period_ = 0;
  uint64_t user_ = 0;
  uint64_t system_ = 0;
  uint64_t user_owed_ = 0;
  uint64_t system_owed_ = 0;
  uint64_t perf_clock_ = 0;
  uint64_t resume_clock_ = 0;
  uint64_t user_since_perf_ = never;
};

}  // namespace strata::agent
