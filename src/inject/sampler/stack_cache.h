// Recognises a stack that a thread has had before, without walking it.
#pragma once

#include <array>
#include <cstdint>
#include <span>

namespace strata::agent {

/// Some bits of a word that a walk read. While all of a walk's witnesses hold, so does its result.
struct Witness {
  uint64_t address;
  uint64_t mask;
  uint64_t value;

  uint64_t read() const { return *reinterpret_cast<const uint64_t*>(address) & mask; }
  bool operator==(const Witness&) const = default;
};

/// A radix tree of lists of witnesses: the first that fails, and its value, lead to the next list.
/// They are checked in the walk's order, so each address is as sound as if it had been found anew.
/// It must lie in zeroed memory.
class StackCache {
 public:
  /// The stack's key, or 0. Only stacks with the same `root` and `epoch` are compared.
  uint64_t find(uint64_t root, uint32_t epoch);

  /// Where to put the witnesses of the stack that `find` has just missed.
  std::span<Witness> room() { return std::span(witnesses_).subspan(witness_count_, longest); }
  /// Keeps the first `count` of them. The first `on_stack` lie on the thread's own stack, and the
  /// next one in memory that may since have been unmapped.
  void add(uint64_t key, uint32_t count, uint32_t on_stack);

 private:
  struct Entry {
    uint64_t branch;  ///< 0 if the slot is free
    uint64_t key;
    uint32_t first;  ///< in `witnesses_`
    uint32_t count;
    uint32_t on_stack;
    uint32_t shared;  ///< how many are known to hold by the time that this entry is reached
  };

  Entry& slot_for(uint64_t branch);
  uint32_t first_failure(const Entry& entry, uint64_t& value) const;

  static constexpr uint32_t longest = 1 << 13;
  uint32_t epoch_;
  uint32_t entry_count_;
  uint32_t witness_count_;
  uint64_t missing_branch_;
  std::span<const Witness> verified_;
  std::array<Entry, 1 << 12> entries_;
  std::array<Witness, 1 << 17> witnesses_;
};

}  // namespace strata::agent
