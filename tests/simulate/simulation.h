// Runs a script on many ranks in simulated time, and records each as `strata record` would.
#pragma once

#include <vector>

#include "model/profile.h"
#include "script.h"

namespace simulate {

struct Settings {
  int ranks = 2;
  int rounds = 1;
  int64_t date = 0;   ///< when the job begins, in nanoseconds since 1970
  double jitter = 0;  ///< the part by which each piece of work varies, at most
};

/// One profile for each rank. Each begins a little later than the one before.
std::vector<strata::Profile> run_job(const std::vector<Step>& script, const Settings& settings);

}  // namespace simulate
