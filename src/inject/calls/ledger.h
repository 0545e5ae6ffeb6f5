// One thread's calls and their times, by function and by caller.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <span>

namespace strata::calls {

/// A growing array of plain rows, valid when zeroed.
template <class T>
class Rows {
 public:
  /// False if there is no memory for one more.
  bool make_room() {
    if (size_ < capacity_)
      return true;
    void* grown = realloc(rows_, (2 * size_t{capacity_} + 16) * sizeof(T));
    if (!grown)
      return false;
    rows_ = static_cast<T*>(grown);
    capacity_ = 2 * capacity_ + 16;
    return true;
  }
  void push(const T& row) { rows_[size_++] = row; }
  const T& pop() { return rows_[--size_]; }
  uint32_t size() const { return size_; }
  T& operator[](size_t position) const { return rows_[position]; }
  std::span<T> all() const { return {rows_, size_}; }

 private:
  T* rows_ = nullptr;
  uint32_t size_ = 0;
  uint32_t capacity_ = 0;
};

/// Finished calls of one function: all of them, or those from one caller.
struct Account {
  const void* callee;  ///< a code object, or a built-in's definition
  uint32_t caller;     ///< the position of its account of all calls, or one of the constants below
  uint32_t overall;    ///< the position of the callee's
  uint64_t calls;
  uint64_t nested_calls;  ///< made while another of them was running
  double own_time;
  double total_time;  ///< of those that were not nested
  uint32_t running;
  void* description;  ///< for the user of the ledger, in an account of all calls
};
constexpr uint32_t any_caller = UINT32_MAX;
constexpr uint32_t no_caller = UINT32_MAX - 1;

/// Valid when zeroed.
class Ledger {
 public:
  /// Returns the callee's account of all calls; null if memory has run out.
  Account* enter(const void* callee, double now, bool keeps_caller);
  /// Ends the innermost call, if it is of `callee` or that is null. There is none if it began
  /// before the ledger did.
  void leave(double now, const void* callee = nullptr);
  void leave_all(double now);

  std::span<Account> accounts() const { return accounts_.all(); }
  void release();

 private:
  struct Call {
    uint32_t account;
    uint32_t overall;
    double began;
    double inner_time;
  };

  uint32_t& cell_of(const void* callee, uint32_t caller) const;
  bool grow_index();
  uint32_t add_account(const void* callee, uint32_t caller);

  Rows<Account> accounts_;
  Rows<Call> stack_;
  std::span<uint32_t> index_;  // positions in `accounts_`, plus one
};

}  // namespace strata::calls
