// gperftools' ways of starting a CPU profile, so that libstrata can stand in for libprofiler.
#include <unistd.h>

#include <cstdlib>

#include "strata.h"

#pragma GCC visibility push(default)
extern "C" {

/// Unlike strata.h's, gperftools' functions return nonzero for success.
int ProfilerStart(const char* path) { return strata_start(path) == 0; }
void ProfilerStop() { strata_stop(); }
/// The file is never more than a second behind.
void ProfilerFlush() {}
/// Every thread is followed.
void ProfilerRegisterThread() {}
}
#pragma GCC visibility pop

namespace {

/// Children are followed by the same recording, and must not start their own in the same file.
__attribute__((constructor)) void start_from_environment() {
  const char* path = secure_getenv("CPUPROFILE");
  if (path && *path && strata_start(path) == 0)
    unsetenv("CPUPROFILE");
}

}  // namespace
