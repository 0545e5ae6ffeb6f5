// The moments of a job that must have come in a certain order, whatever its hosts' clocks say.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "model/profile.h"

namespace strata {

enum class ClockId : uint32_t { none };

/// The part that the ranks with one clock had in a message or a collective operation.
struct Visit {
  int64_t came = INT64_MIN;  ///< when the last of those began that the others depend on
  int64_t left = INT64_MAX;  ///< when the first of those finished that depend on the others
  ClockId clock{};
  bool has_waited = false;  ///< before `left`

  bool has_come() const { return came != INT64_MIN; }
  bool has_left() const { return left != INT64_MAX; }
  void include(const Visit& other);
};

/// In each meeting, every `came` truly precedes every `left`.
class Meetings {
 public:
  size_t size() const { return starts_.size() - 1; }
  std::span<const Visit> operator[](size_t index) const {
    return {visits_.data() + starts_[index], visits_.data() + starts_[index + 1]};
  }
  /// Joins the visits of each clock, and empties `visits`. One clock alone makes no meeting.
  void add(std::vector<Visit>& visits);

 private:
  std::vector<Visit> visits_;
  std::vector<size_t> starts_{0};
};

Meetings find_meetings(const Profile& profile, const Table<ProcessId, ClockId>& clocks);

}  // namespace strata
