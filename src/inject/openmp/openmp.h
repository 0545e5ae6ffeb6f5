// What the sampler calls of its OpenMP part.
#pragma once

#include "wire/openmp.h"

namespace strata::agent::openmp {

/// At the start of a program, and again in a child of fork. Null if there is nowhere to report.
void start(wire::OpenMpTallies* tallies);

/// Begins to watch the library that holds `address`, if it is an OpenMP runtime.
void notice_library(const void* address);

struct Situation {
  uint64_t opener = 0;  ///< as in `wire::Sample`
  wire::Activity activity = wire::Activity::none;
};

/// The calling thread's. A signal handler may ask.
Situation situation();

/// Lets the recorder see it too. Call it after each change.
void publish_situation();

}  // namespace strata::agent::openmp
