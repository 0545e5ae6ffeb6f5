// A map from hashes to numbers.
#pragma once

#include <cstdint>
#include <span>

#include "inject/common/kernel.h"
#include "inject/heap/own_memory.h"

namespace strata::heap {

/// The number 0 stands for no entry.
class KeyMap {
 public:
  struct Slot {
    uint64_t key;
    uint64_t number;
  };

  uint64_t find(uint64_t key) const { return slots_ ? slot_for(key).number : 0; }

  /// Does nothing if there is no memory.
  void set(uint64_t key, uint64_t number) {
    if (count_ * 2 >= capacity_ && !grow())
      return;
    Slot& slot = slot_for(key);
    count_ += slot.number == 0;
    slot = {key, number};
  }

  void clear() {
    unmap_own(slots_);
    *this = {};
  }

  /// The empty ones too.
  std::span<const Slot> slots() const { return {slots_, capacity_}; }

 private:
  Slot& slot_for(uint64_t key) const {
    size_t index = key & (capacity_ - 1);
    while (slots_[index].key != key && slots_[index].number != 0)
      [[unlikely]] index = (index + 1) & (capacity_ - 1);
    return slots_[index];
  }

  bool grow() {
    KeyMap larger;
    larger.capacity_ = capacity_ ? capacity_ * 4 : 256;
    larger.slots_ = static_cast<Slot*>(map_own(larger.capacity_ * sizeof(Slot)));
    if (!larger.slots_)
      return false;
    // Hashes touch every page, in no order.
    agent::system_call(SYS_madvise, larger.slots_, larger.capacity_ * sizeof(Slot), MADV_HUGEPAGE);
    for (const Slot& slot : slots()) {
      if (slot.number != 0)
        larger.slot_for(slot.key) = slot;
    }
    larger.count_ = count_;
    clear();
    *this = larger;
    return true;
  }

  Slot* slots_ = nullptr;
  size_t capacity_ = 0;
  size_t count_ = 0;
};

}  // namespace strata::heap
