// Finds the code that made a rank late: what it did more of than the ranks that waited for it.
#pragma once

#include <cstdint>
#include <vector>

#include "analysis/mpi/chains.h"

namespace strata {

struct Cause {
  enum class Kind : uint8_t {
    code,
    off_cpu,      ///< asleep, in I/O or not scheduled; the recording does not tell which
    unscheduled,  ///< ready to run, but without a CPU
    unknown,      ///< too brief to be sampled, or filtered out
  };
  Kind kind = Kind::unknown;
  double share = 0;  ///< of the delay
  /// The outermost function that holds the extra time and little else, then its main callees.
  std::vector<FunctionId> path;
  Place place;          ///< the main line of the last of those, if one stands out
  FunctionId inside{};  ///< the library function that was called there
  FunctionId state{};   ///< such as `[sleep]`
};

/// For each delay, its causes by falling share. They add up to 1.
Table<DelayId, std::vector<Cause>> find_causes(const Trace& trace, const Waits& waits,
                                               const Chains& chains);

}  // namespace strata
