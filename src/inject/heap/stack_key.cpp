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
    uint64_t key;  ///< of the stack from the root to here
    StepRule rule;
  };

  bool is_readable(uint64_t address);
  bool step(StepRule rule, Caller& at);
  size_t first_change(size_t index, Caller& at) const;
  uint64_t keep(size_t kept, size_t fresh);

  static constexpr size_t deepest = 1 << 15;
  uint32_t unloads_;
  size_t depth_;
  std::array<uint64_t, 256> readable_pages_;
  std::array<Step, deepest> known_;  // the last stack, root first
  std::array<Step, deepest> fresh_;  // leaf first
};

/// Only a wrong unwind table leads off the stack, so a page that was readable once is taken to be
/// so still. The test is the one that `OwnSpace` makes.
inline bool Walker::is_readable(uint64_t address) {
  uint64_t page = address / agent::page_size;
  uint64_t& known = readable_pages_[page % readable_pages_.size()];
  if (known == page + 1) [[likely]]
    return true;
  if (page == 0 || agent::system_call(SYS_rt_sigprocmask, -1, address & ~7ULL, 0, 8) != -EINVAL)
    return false;
  known = page + 1;
  return true;
}

inline bool Walker::step(StepRule rule, Caller& at) {
  uint64_t offset = uint64_t{rule.words} * 8;
  uint64_t frame = (rule.kind == StepRule::from_bp ? at.bp : at.sp) + offset;
  uint64_t bp_slot = frame - uint64_t{rule.bp_words} * 8;
  bool saves_bp = rule.bp_words != 1;
  if (rule.kind == StepRule::realigned) [[unlikely]] {
    if (at.bp % 8 != 0 || !is_readable(at.bp - offset))
      return false;
    frame = word_at(at.bp - offset);
    bp_slot = at.bp;
    saves_bp = true;
  }
  if (frame <= at.sp || frame % 8 != 0 || !is_readable(frame - 8) || !is_readable(bp_slot))
    return false;
  uint64_t saved = word_at(bp_slot);
  at = {word_at(frame - 8), frame, saves_bp ? saved : at.bp};
  return true;
}

/// `at` is the known step `index`. Moves it outward for as long as the stack is as it was, and
/// returns the step that it reached. No load here waits for another, which is what makes it quick.
inline size_t Walker::first_change(size_t index, Caller& at) const {
  uint64_t bp = at.bp;
  for (; index > 0; --index) {
    const Step& here = known_[index];
    const Step& caller = known_[index - 1];
    uint64_t offset = uint64_t{here.rule.words} * 8;
    if (here.rule.kind != StepRule::from_sp && bp + offset != caller.sp)
      break;
    if (here.rule.kind == StepRule::realigned || word_at(caller.sp - 8) != caller.pc)
      break;
    uint64_t saved = word_at(caller.sp - uint64_t{here.rule.bp_words} * 8);
    bp = here.rule.bp_words == 1 ? bp : saved;
  }
  at = {known_[index].pc, known_[index].sp, bp};
  return index;
}

inline uint64_t Walker::keep(size_t kept, size_t fresh) {
  if (kept + fresh > deepest)
    return 0;
  uint64_t key = kept ? known_[kept - 1].key : 0;
  for (depth_ = kept; fresh-- > 0; ++depth_) {
    const Step& step = fresh_[fresh];
    key = mix(key, step.pc);
    known_[depth_] = {step.sp, step.pc, key, step.rule};
  }
  return key;
}

inline uint64_t Walker::key(Caller at) {
  if (uint32_t now = unloads.load(std::memory_order_relaxed); now != unloads_) [[unlikely]] {
    unloads_ = now;
    depth_ = 0;
  }
  size_t above = depth_;  // the known steps that may still be there
  for (size_t fresh = 0; fresh + above < deepest || fresh < deepest / 2;) {
    while (above > 0 && known_[above - 1].sp < at.sp)
      --above;
    StepRule rule;
    if (above > 0 && known_[above - 1].sp == at.sp && known_[above - 1].pc == at.pc) {
      size_t changed = first_change(above - 1, at);
      if (changed == 0)
        return keep(above, fresh);
      if (fresh + above > deepest)
        return 0;
      while (--above > changed)
        fresh_[fresh++] = known_[above];
      rule = known_[changed].rule;
    } else if (rule = cached_rule(at.pc); rule.kind == StepRule::unknown) [[unlikely]] {
      rule = process.rule_for(at.pc);
    }
    fresh_[fresh++] = {at.sp, at.pc, 0, rule};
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

uint64_t native_key(const Caller& caller) {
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
