#include "inject/openmp/locks.h"

#include <utility>

#include "inject/common/quick_clock.h"
#include "inject/openmp/teams.h"

namespace strata::agent::openmp {
namespace {

constexpr auto relaxed = std::memory_order_relaxed;

/// Taking a lock that nobody is known to have had is not waiting, unless it takes this long.
constexpr uint64_t longest_free_take = 1000;
/// Nor is finding that an iteration is done already.
constexpr uint64_t longest_free_look = 200;

/// The last thread to take a lock. Locks that share a slot displace each other.
struct alignas(64) Holder {
  std::atomic<uint64_t> lock;
  std::atomic<uint64_t> place;
  std::atomic<int32_t> member;
  std::atomic<int32_t> tid;
};

constinit std::array<Holder, 1024> holders{};
constinit thread_local uint64_t requested = 0;

}  // namespace

void request_lock() {
  set_locking(true);
  requested = current_member() ? now() : 0;
}

void acquire_lock(uint64_t lock, uint64_t place) {
  uint64_t from = std::exchange(requested, 0);
  Member* member = current_member();
  Culprit self = member ? member->as_culprit(place) : Culprit{.place = place};
  Holder& holder = holders[(lock * 0x9e3779b97f4a7c15 >> 40) % holders.size()];
  bool is_known = holder.lock.load(relaxed) == lock;
  Culprit last{holder.member.load(relaxed), holder.tid.load(relaxed), holder.place.load(relaxed)};
  holder.lock.store(lock, relaxed);
  holder.place.store(place, relaxed);
  holder.member.store(self.member, relaxed);
  holder.tid.store(self.tid, relaxed);
  if (member && from != 0 && !(is_known && last.tid == self.tid)) {
    uint64_t to = now();
    if (is_known || to - from > longest_free_take)
      member->wait_for_lock(place, is_known ? last : Culprit{}, from, to);
  }
  set_locking(false);
}

void acquire_iteration(uint64_t place) {
  uint64_t from = std::exchange(requested, 0);
  Member* member = from != 0 ? current_member() : nullptr;
  if (uint64_t to = member ? now() : from; to - from > longest_free_look)
    member->wait_for_lock(place, {}, from, to);
  set_locking(false);
}

}  // namespace strata::agent::openmp
