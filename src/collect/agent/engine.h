// The agent engine: runs a command with the sampling agent preloaded, and writes its profile.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "collect/child.h"
#include "store/writer.h"

namespace strata {

struct SamplingPlan {
  int64_t frequency = 1000;        ///< samples for each second of CPU time
  std::optional<double> duration;  ///< seconds after which the program runs on unobserved
  bool wall = false;               ///< time off the CPU too
  /// Unless the user chose the frequency, ranks of an MPI job are sampled only at the kernel's
  /// tick: whatever holds up one rank holds up those that wait for it.
  bool is_frequency_chosen = false;
  std::optional<int64_t> mpi_calls;  ///< how many of a rank's calls are kept one by one
};

/// The program's wait status, unless it could not be started.
Result<Launched<int>> record_with_agent(const std::string& program,
                                        const std::vector<std::string>& command,
                                        const SamplingPlan& plan, ProfileWriter& writer);

}  // namespace strata
