/* Work measured by the thread's CPU clock, so that shares hold on a machine of any speed. */
#ifndef RECORD_BURN_H
#define RECORD_BURN_H

#include <time.h>

#include "../awkward/common.h"

static inline double thread_seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static volatile uint64_t sink;

static inline __attribute__((always_inline)) void burn(double seconds) {
  for (double end = thread_seconds() + seconds; thread_seconds() < end;)
    sink = spin(MS / 10, sink);
}

#endif
