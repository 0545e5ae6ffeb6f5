#include "inject/heap/stack_key.h"

#include <array>

#include "inject/heap/inner_paths.h"
#include "inject/heap/known_stack.h"
#include "inject/heap/lock.h"
#include "inject/heap/mix.h"
#include "inject/heap/process.h"

namespace strata::heap {
namespace {

std::atomic<uint32_t> unloads = 0;

StepRule ask_for_rule(uint64_t return_address) { return process.rule_for(return_address); }

/// It lies in zeroed memory, and any thread may use any.
class Walker {
 public:
  uint64_t key(Caller at) {
    if (uint32_t now = unloads.load(std::memory_order_relaxed); now != unloads_) [[unlikely]] {
      unloads_ = now;
      inner_.forget();
      outer_.forget();
    }
    uint64_t inner = inner_.pass(at, outer_.stepper(), ask_for_rule);
    uint64_t outer = inner != 0 ? outer_.key(at, ask_for_rule) : 0;
    return outer != 0 ? mix(outer, inner) : 0;
  }

 private:
  uint32_t unloads_;
  InnerPaths inner_;
  KnownStack outer_;
};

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
