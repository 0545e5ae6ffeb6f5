// The shapes of the caches to simulate: as the user gives them, or as this machine's are.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/error.h"

namespace strata::simulating {

struct Geometry {
  uint64_t size = 0;  ///< in bytes
  uint32_t ways = 0;
  uint32_t line_size = 0;

  uint64_t lines() const { return size / line_size; }
  uint64_t sets() const { return lines() / ways; }
};

/// Usual ones, at first.
struct Hierarchy {
  Geometry instructions{32 << 10, 8, 64};
  Geometry data{32 << 10, 8, 64};
  Geometry last_level{8 << 20, 16, 64};
  bool is_guessed = false;  ///< in part, since the kernel does not describe this machine's
};

constexpr uint32_t most_ways = 1024;
constexpr uint64_t most_first_level_lines = uint64_t{1} << 16;

/// Each is `SIZE,WAYS,LINE` as for `--I1`, `--D1` and `--LL`, or empty for this machine's.
Result<Hierarchy> choose_hierarchy(std::string_view instructions, std::string_view data,
                                   std::string_view last_level);

/// As in `caches (size,ways,line): I1 32K,8,64 D1 32K,8,64 LL 8M,16,64`, which the options take.
std::string describe(const Hierarchy& caches);

}  // namespace strata::simulating
