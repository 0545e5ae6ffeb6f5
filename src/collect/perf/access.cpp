#include "collect/perf/access.h"

#include <absl/strings/ascii.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "collect/agent/perf_timer.h"

namespace strata {
namespace {

bool can_open_dummy(pid_t target, int cpu, bool with_kernel) {
  perf_event_attr attributes{.type = PERF_TYPE_SOFTWARE,
                             .size = sizeof attributes,
                             .config = PERF_COUNT_SW_DUMMY,
                             .disabled = 1,
                             .exclude_kernel = !with_kernel};
  return static_cast<bool>(open_perf_event(attributes, target, cpu));
}

}  // namespace

Descriptor open_perf_event(const perf_event_attr& attributes, pid_t target, int cpu,
                           unsigned long flags) {
  return Descriptor(static_cast<int>(
      syscall(SYS_perf_event_open, &attributes, target, cpu, -1, flags | PERF_FLAG_FD_CLOEXEC)));
}

Result<> check_perf_permitted() {
  static const Result<Descriptor> probe = probe_perf_timers();
  if (!probe)
    return fail("may not use perf events ({}; {})", probe.error().message, paranoia());
  return {};
}

bool may_sample_kernel() { return can_open_dummy(0, -1, true); }

bool may_sample_all_processes() { return can_open_dummy(-1, sched_getcpu(), false); }

std::string paranoia() {
  std::string level = read_file("/proc/sys/kernel/perf_event_paranoid").value_or("missing");
  absl::StripAsciiWhitespace(&level);
  return "kernel.perf_event_paranoid is " + level;
}

}  // namespace strata
