// A branch predictor of the shape that cachegrind's manual describes, so that counts compare.
#pragma once

#include <array>
#include <cstdint>

namespace strata::simulating {

class Predictor {
 public:
  /// Each counter goes from 0 to 3, and from 2 says that the branch will be taken.
  bool mispredicts(uint64_t branch, bool is_taken) {
    constexpr std::array<std::array<uint8_t, 4>, 2> next = {{{0, 0, 1, 2}, {1, 2, 3, 3}}};
    Counter& counter = counters_[history_ % 128 * 128 + branch % 128];
    auto old = static_cast<uint8_t>(counter);
    counter = Counter{next[is_taken][old]};
    history_ = history_ << 1 | is_taken;
    return old >> 1 != is_taken;
  }

  /// An indirect branch is expected to go where it last went.
  bool mispredicts_target(uint64_t branch, uint64_t target) {
    uint64_t& last = targets_[branch % targets_.size()];
    bool differs = last != target;
    last = target;
    return differs;
  }

 private:
  enum class Counter : uint8_t {};  // a store to a plain byte could change anything

  std::array<Counter, 16384> counters_{};
  std::array<uint64_t, 512> targets_{};
  uint32_t history_ = 0;
};

}  // namespace strata::simulating
