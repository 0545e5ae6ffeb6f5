#include "base/clock.h"

#include <sys/resource.h>

namespace strata {

int64_t time_by(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return time.tv_sec * second + time.tv_nsec;
}

uint64_t children_cpu_time() {
  rusage usage{};
  getrusage(RUSAGE_CHILDREN, &usage);
  auto nanoseconds = [](timeval time) { return time.tv_sec * second + time.tv_usec * 1000; };
  return nanoseconds(usage.ru_utime) + nanoseconds(usage.ru_stime);
}

}  // namespace strata
