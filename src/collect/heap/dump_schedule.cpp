#include "collect/heap/dump_schedule.h"

#include <absl/strings/numbers.h>

#include <algorithm>
#include <cstdlib>

namespace strata {
namespace {

Result<uint64_t> number_in(const char* variable, uint64_t number) {
  const char* text = getenv(variable);
  if (text && !absl::SimpleAtoi(text, &number))
    return fail("{} must be a whole number, not '{}'", variable, text);
  return number;
}

}  // namespace

Result<std::optional<DumpSchedule>> DumpSchedule::from_environment() {
  const char* prefix = getenv("HEAPPROFILE");
  if (!prefix || *prefix == '\0')
    return std::nullopt;
  DumpSchedule schedule;
  schedule.prefix_ = prefix;
  unsetenv("HEAPPROFILE");
  schedule.interval_ = {TRY(number_in("HEAP_PROFILE_ALLOCATION_INTERVAL", 1 << 30)),
                        TRY(number_in("HEAP_PROFILE_INUSE_INTERVAL", 100 << 20)),
                        TRY(number_in("HEAP_PROFILE_TIME_INTERVAL", 0))};
  schedule.freed_interval_ = TRY(number_in("HEAP_PROFILE_DEALLOCATION_INTERVAL", 0));
  return schedule;
}

bool DumpSchedule::is_due(const Progress& now) {
  auto passed = [](uint64_t value, uint64_t last, uint64_t interval) {
    return interval != 0 && value >= last && value - last >= interval;
  };
  uint64_t freed = now.allocated - std::min(now.live, now.allocated);
  if (!passed(now.allocated, last_.allocated, interval_.allocated) &&
      !passed(now.live, last_.live, interval_.live) &&
      !passed(now.seconds, last_.seconds, interval_.seconds) &&
      !passed(freed, last_freed_, freed_interval_))
    return false;
  last_ = {now.allocated, std::max(last_.live, now.live), now.seconds};
  last_freed_ = freed;
  return true;
}

std::string DumpSchedule::next_path() { return fmt::format("{}.{:04}.heap", prefix_, ++count_); }

}  // namespace strata
