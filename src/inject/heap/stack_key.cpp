#include "inject/heap/stack_key.h"

#include <array>
#include <cerrno>

#include "inject/heap/lock.h"
#include "inject/heap/mix.h"
#include "inject/heap/process.h"

extern "C" void* __libc_stack_end;

namespace strata::heap {
namespace {

std::atomic<uint32_t> unloads = 0;

uint64_t word_at(uint64_t address) { return *reinterpret_cast<const uint64_t*>(address); }

/// The test that `OwnSpace` makes.
__attribute__((noinline, cold)) bool test_page(uint64_t page) {
  return page != 0 &&
         agent::system_call(SYS_rt_sigprocmask, -1, page * agent::page_size, 0, 8) == -EINVAL;
}

inline StepRule rule_for(uint64_t return_address) {
  StepRule rule = cached_rule(return_address);
  if (rule.kind == StepRule::unknown) [[unlikely]]
    return process.rule_for(return_address);
  return rule;
}

/// It lies in zeroed memory. Whatever it remembers is checked against the stack, so any thread may
/// use any walker.
class Walker {
 public:
  uint64_t key(Caller at);
  uint64_t root_sp() const { return known_[0].sp; }

 private:
  struct Step {
    uint64_t sp;
    uint64_t pc;
    uint64_t key;    ///< of the stack from the root to here
    uint64_t bp;     ///< 0 if the way from here to the root does not depend on it
    uint32_t facts;  ///< how many of `facts_` that way rests on
  };

  /// A word of the stack that a walk depended on.
  struct Fact {
    uint64_t address;
    uint64_t value;
  };

  struct FreshStep {
    Caller at;
    StepRule rule;
  };

  bool is_readable(uint64_t address);
  bool step(StepRule rule, Caller& at);
  bool meets_known(const Caller& at, size_t& above, size_t& sound) const;
  uint64_t keep(size_t kept, size_t fresh);
  uint64_t walk(const Caller& from, size_t above, size_t sound);

  static constexpr size_t deepest = 1 << 15;
  uint32_t unloads_;
  size_t depth_;
  std::array<uint64_t, 256> readable_pages_;
  std::array<Step, deepest> known_;       // the last stack, root first
  std::array<Fact, 3 * deepest> facts_;   // likewise
  std::array<FreshStep, deepest> fresh_;  // leaf first
};

uint64_t bp_slot(StepRule rule, const Caller& at, uint64_t frame) {
  return rule.kind == StepRule::realigned ? at.bp : frame - uint64_t{rule.bp_words} * 8;
}

/// Only a wrong unwind table leads off the stack, so a page that was readable once is taken to be
/// so still.
inline bool Walker::is_readable(uint64_t address) {
  uint64_t page = address / agent::page_size;
  uint64_t& known = readable_pages_[page % readable_pages_.size()];
  if (known == page + 1) [[likely]]
    return true;
  known = test_page(page) ? page + 1 : 0;
  return known != 0;
}

__attribute__((always_inline)) inline bool Walker::step(StepRule rule, Caller& at) {
  uint64_t offset = uint64_t{rule.words} * 8;
  uint64_t frame = at.sp + offset;
  if (rule.kind != StepRule::from_sp) {
    frame = at.bp + offset;
    if (rule.kind == StepRule::realigned) [[unlikely]]
      frame = at.bp % 8 == 0 && is_readable(at.bp - offset) ? word_at(at.bp - offset) : 0;
    if (frame <= at.sp || frame % 8 != 0 || !is_readable(bp_slot(rule, at, frame))) [[unlikely]]
      return false;
  }
  if (!is_readable(frame - 8)) [[unlikely]]
    return false;
  uint64_t saved = word_at(bp_slot(rule, at, frame));
  at = {word_at(frame - 8), frame, rule.saves_bp() ? saved : at.bp};
  return true;
}

/// Whether the stack from `at` outward is the first `above` known steps. No load here waits for
/// another, which is what makes it quick. `above` falls to the steps that may still be there, and
/// `sound` to the facts before one that no longer holds.
inline bool Walker::meets_known(const Caller& at, size_t& above, size_t& sound) const {
  while (above > 0 && known_[above - 1].sp < at.sp)
    --above;
  if (above == 0)
    return false;
  const Step& step = known_[above - 1];
  if (step.sp != at.sp || step.pc != at.pc || step.facts > sound ||
      (step.bp != 0 && step.bp != at.bp))
    return false;
#pragma GCC unroll 4
  for (size_t fact = step.facts; fact > 0; --fact) {
    if (word_at(facts_[fact - 1].address) != facts_[fact - 1].value) {
      sound = fact - 1;
      return false;
    }
  }
  return true;
}

inline uint64_t Walker::keep(size_t kept, size_t fresh) {
  if (kept + fresh > deepest)
    return 0;
  Step caller = kept ? known_[kept - 1] : Step{};
  for (depth_ = kept; fresh-- > 0; known_[depth_++] = caller) {
    const auto& [at, rule] = fresh_[fresh];
    uint32_t facts = caller.facts;
    if (depth_ != 0) {
      if (caller.bp != 0 && rule.saves_bp())
        facts_[facts++] = {bp_slot(rule, at, caller.sp), caller.bp};
      facts_[facts++] = {caller.sp - 8, caller.pc};
      if (rule.kind == StepRule::realigned) [[unlikely]]
        facts_[facts++] = {at.bp - uint64_t{rule.words} * 8, caller.sp};
    }
    bool needs_bp = rule.is_based_on_bp() || (caller.bp != 0 && !rule.saves_bp());
    caller = {at.sp, at.pc, mix(caller.key, at.pc), needs_bp ? at.bp : 0, facts};
  }
  return caller.key;
}

/// Steps outward until it meets one of the first `above` known steps.
__attribute__((noinline)) uint64_t Walker::walk(const Caller& from, size_t above, size_t sound) {
  Caller at = from;
  for (size_t fresh = 0; fresh < deepest;) {
    if (meets_known(at, above, sound))
      return keep(above, fresh);
    StepRule rule = rule_for(at.pc);
    fresh_[fresh++] = {at, rule};
    if (rule.kind >= StepRule::root) [[unlikely]] {
      // The dynamic linker's entry code has no unwind entry.
      bool is_entry = reinterpret_cast<uint64_t>(__libc_stack_end) - at.sp < 16;
      return rule.kind == StepRule::root || is_entry ? keep(0, fresh) : 0;
    }
    if (!step(rule, at))
      return 0;
  }
  return 0;
}

/// The innermost frames change at nearly every allocation, so they are not worth remembering.
inline uint64_t Walker::key(Caller at) {
  if (uint32_t now = unloads.load(std::memory_order_relaxed); now != unloads_) [[unlikely]] {
    unloads_ = now;
    depth_ = 0;
  }
  uint64_t inner = 0;
#pragma GCC unroll 4
  for (unsigned frame = 0; frame < 4; ++frame) {
    StepRule rule = rule_for(at.pc);
    if (rule.kind >= StepRule::realigned) [[unlikely]]
      break;
    inner = (inner + at.pc) * 0x9e3779b97f4a7c15;
    if (!step(rule, at)) [[unlikely]]
      return 0;
  }
  size_t above = depth_;
  size_t sound = facts_.size();
  uint64_t outer = meets_known(at, above, sound) ? known_[above - 1].key
                                                 : walk({at.pc, at.sp, at.bp}, above, sound);
  return outer != 0 ? mix(outer, inner) : 0;
}

struct Seat {
  alignas(64) std::atomic<bool> taken;
  Walker* walker;
};

constinit std::array<Seat, 256> seats{};

__attribute__((noinline)) Seat* take_other_seat() {
  for (Seat& seat : seats) {
    if (try_take(seat.taken)) {
      this_thread.walker = &seat - seats.data();
      return &seat;
    }
  }
  return nullptr;
}

__attribute__((noinline)) Walker* create_walker() {
  process.lock.lock();
  auto* walker = static_cast<Walker*>(map_own(sizeof(Walker)));
  process.lock.unlock();
  return walker;
}

}  // namespace

__attribute__((flatten)) uint64_t native_key(const Caller& caller) {
  Seat* seat = &seats[this_thread.walker];
  if (!try_take(seat->taken)) [[unlikely]]
    seat = take_other_seat();
  if (!seat) [[unlikely]]
    return 0;
  if (!seat->walker) [[unlikely]]
    seat->walker = create_walker();
  uint64_t key = seat->walker ? seat->walker->key(caller) : 0;
  this_thread.root_sp = key != 0 ? seat->walker->root_sp() : 0;
  seat->taken.store(false, std::memory_order_release);
  return key;
}

void forget_walks() {
  forget_rules();
  ++unloads;
}

void release_walkers() {
  for (Seat& seat : seats) {
    if (seat.taken)
      seat.taken = false;
  }
  ++unloads;  // one may have been halfway through a stack
}

}  // namespace strata::heap
