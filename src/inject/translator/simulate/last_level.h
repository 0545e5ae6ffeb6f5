// The cache that a process's threads share. Each set is in order of use.
#pragma once

#include <atomic>
#include <cstdint>
#include <utility>

#include "inject/translator/simulate/sets.h"

namespace strata::translator::simulate {

class LastLevel {
 public:
  void begin(const wire::count::Geometry& geometry);
  /// Before a thread first uses it.
  void add_thread() { ++threads_; }
  /// In a forked child, which starts with an empty one.
  void forget_parent();

  /// The tags are themselves far too many for the processor's nearest cache.
  [[gnu::always_inline]] void prefetch(uint64_t address) const {
    __builtin_prefetch(set_of(address), 1);
  }

  /// Whether either line of the bytes from `first` to `last` was missing.
  [[gnu::always_inline]] bool misses(uint64_t first, uint64_t last) {
    bool missed = touch(first);
    if (!sets_.share_line(first, last)) [[unlikely]]
      missed |= touch(last);
    return missed;
  }

 private:
  static constexpr uint32_t empty = 0;
  static constexpr uint32_t busy = 2;  // in the first way, while a thread reorders the set

  uint32_t* set_of(uint64_t address) const { return tags_ + sets_.set_of(address) * sets_.ways(); }
  uint64_t size() const { return sets_.count() * sets_.ways() * sizeof(uint32_t); }

  /// Marks the set as busy, and returns its first tag.
  static uint32_t claim(uint32_t* set);

  [[gnu::always_inline]] bool touch(uint64_t address) {
    // Only a small cache has longer tags than fit, and two of those then agree once in 2^31.
    uint64_t whole = sets_.tag_of(address);
    uint32_t tag = (whole + (whole >> 31) * 0x9e3779b1) << 1 | 1;
    uint32_t* set = set_of(address);
    uint32_t moved = std::atomic_ref(*set).load(std::memory_order_relaxed);
    if (moved == tag)
      return false;
    if (threads_.load(std::memory_order_relaxed) > 1)
      moved = claim(set);
    for (uint32_t *way = set + 1, *end = set + sets_.ways();
         way != end && moved != tag && moved != empty; ++way)
      std::swap(moved, *way);
    std::atomic_ref(*set).store(tag, std::memory_order_release);
    return moved != tag;
  }

  Sets sets_;
  uint32_t* tags_ = nullptr;
  std::atomic<uint32_t> threads_ = 0;
};

inline constinit LastLevel last_level;

}  // namespace strata::translator::simulate
