#include "collect/count/toggles.h"

#include <absl/strings/str_replace.h>
#include <fnmatch.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace strata::counting {
namespace {

using shared::Question;

/// `Mesh::define` also names `Mesh::define(int) const`, and `sort` the compiler's `sort.isra.0`.
bool names(const std::string& pattern, const std::string& function) {
  for (const char* rest : {"", "(*", ".*", "@*"}) {
    if (fnmatch((pattern + rest).c_str(), function.c_str(), 0) == 0)
      return true;
  }
  return false;
}

}  // namespace

Toggles::Toggles(const std::vector<std::string>& patterns) {
  for (const std::string& pattern : patterns)
    patterns_.push_back({pattern, absl::StrReplaceAll(pattern, {{"[", "\\["}, {"\\", "\\\\"}})});
}

bool Toggles::matches(const Profile& profile, LocationId entry) {
  bool found = false;
  for (const SourceFrame& frame : profile.locations[entry].frames) {
    const std::string& name = profile.functions[frame.function].name;
    for (Pattern& pattern : patterns_) {
      if (!frame.inlined && !name.ends_with("@plt") && names(pattern.escaped, name))
        found = pattern.matched = true;
    }
  }
  return found;
}

void Toggles::serve(Question& question, SlotReader& slots, const Profile& profile,
                    std::chrono::milliseconds time) {
  using Clock = std::chrono::steady_clock;
  // While a program starts, questions come faster than a sleeping thread wakes.
  constexpr auto spin = std::chrono::microseconds(200);
  constexpr timespec pause{.tv_nsec = 2'000'000};
  Clock::time_point answered = Clock::now() - spin;
  for (Clock::time_point end = Clock::now() + time; Clock::now() < end;) {
    uint32_t state = question.state;
    if (state == Question::asked) {
      bool is_named = matches(profile, slots.locate(question.log_slot, question.trace));
      question.state = is_named ? Question::yes : Question::no;
      syscall(SYS_futex, &question.state, FUTEX_WAKE, INT32_MAX);
      answered = Clock::now();
    } else if (Clock::now() - answered > spin) {
      syscall(SYS_futex, &question.state, FUTEX_WAIT, state, &pause);
    }
  }
}

std::vector<std::string> Toggles::unmatched() const {
  std::vector<std::string> patterns;
  for (const Pattern& pattern : patterns_) {
    if (!pattern.matched)
      patterns.push_back(pattern.given);
  }
  return patterns;
}

}  // namespace strata::counting
