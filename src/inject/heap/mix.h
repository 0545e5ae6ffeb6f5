// The hash that stands for a whole stack.
#pragma once

#include <cstdint>

namespace strata::heap {

/// Stacks are told apart by 64 bits alone, so every bit of both inputs must reach all of them.
inline uint64_t mix(uint64_t key, uint64_t word) {
  __uint128_t product = __uint128_t{key ^ word ^ 0x243f6a8885a308d3} * 0x9e3779b97f4a7c15;
  return (static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64)) + key;
}

}  // namespace strata::heap
