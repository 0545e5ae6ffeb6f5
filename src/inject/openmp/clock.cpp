#include "inject/openmp/clock.h"

#include <sys/auxv.h>
#include <sys/resource.h>

#include <algorithm>
#include <utility>

#include "inject/common/hooks.h"
#include "inject/common/kernel.h"
#include "inject/common/loaded_modules.h"

namespace strata::agent::openmp {
namespace {

constinit decltype(&clock_gettime) get_time = clock_gettime;

}  // namespace

void prepare_clock() {
  const auto* vdso = reinterpret_cast<const void*>(getauxval(AT_SYSINFO_EHDR));
  if (uint64_t found = library_export(vdso, "__vdso_clock_gettime").start)
    get_time = reinterpret_cast<decltype(get_time)>(found);
}

uint64_t now() {
  timespec time;
  get_time(CLOCK_MONOTONIC, &time);
  return time.tv_sec * uint64_t{1'000'000'000} + time.tv_nsec;
}

StarvationWatch::Reading StarvationWatch::read(uint64_t time) {
  if (is_halted())
    return {time, time};
  rusage usage{};
  system_call(SYS_getrusage, RUSAGE_THREAD, &usage);
  return {time, read_clock(CLOCK_THREAD_CPUTIME_ID), static_cast<uint64_t>(usage.ru_nvcsw),
          static_cast<uint64_t>(usage.ru_nivcsw)};
}

uint64_t StarvationWatch::measure(uint64_t length, uint64_t time) {
  Reading before = std::exchange(last_, read(time));
  uint64_t passed = time - before.time;
  uint64_t absent = passed - std::min(passed, last_.cpu - before.cpu);
  // If it also slept, the two cannot be told apart: each preemption gets one turn of the scheduler.
  constexpr uint64_t turn = 4'000'000;
  if (last_.sleeps != before.sleeps)
    absent = std::min(absent, (last_.preemptions - before.preemptions) * turn);
  return std::min(absent, length);
}

}  // namespace strata::agent::openmp
