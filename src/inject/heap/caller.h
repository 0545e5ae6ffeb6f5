// The registers from which a stack is walked.
#pragma once

#include <cstdint>

namespace strata::heap {

/// Those of a frame that is making a call, so `pc` also lies in the word below `sp`.
struct Caller {
  uint64_t pc;
  uint64_t sp;
  uint64_t bp;

  /// `frame` is the `__builtin_frame_address(0)` of the function that it called.
  static Caller of(const void* frame) {
    const auto* words = static_cast<const uint64_t*>(frame);
    return {words[1], reinterpret_cast<uint64_t>(words + 2), words[0]};
  }
};

}  // namespace strata::heap
