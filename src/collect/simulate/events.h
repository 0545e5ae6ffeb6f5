// The events that simulation counts, and what a thread has counted of them.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

namespace strata::simulating {

/// In callgrind's order. Each kind of miss is in the order of fetches, reads and writes.
enum Event : uint8_t {
  reads,
  writes,
  first_level_misses,
  last_level_misses = first_level_misses + 3,
  branches = last_level_misses + 3,
  branch_misses,
  indirect_branches,
  indirect_misses,
  event_count,
};
constexpr std::array<std::string_view, event_count> event_names = {
    "Dr", "Dw", "I1mr", "D1mr", "D1mw", "ILmr", "DLmr", "DLmw", "Bc", "Bcm", "Bi", "Bim"};

using Events = std::array<int64_t, event_count>;

struct Simulated {
  struct AtInstruction {
    uint32_t trace;
    uint8_t instruction;
    Event event;
    uint64_t count;
  };
  std::vector<AtInstruction> own;
  std::array<std::vector<int64_t>, event_count> inclusive;  ///< by node; they may end early
};

}  // namespace strata::simulating
