// Counts and times the calls that an interpreter reports, in a ledger for each thread.
#pragma once

#include <pthread.h>

#include <array>
#include <atomic>

#include "inject/calls/ledger.h"
#include "inject/calls/python_api.h"

namespace strata::calls {

/// A built-in function, as it is being called.
struct Builtin {
  const MethodDefinition* definition = nullptr;  ///< null if what is called is none
  Object* self = nullptr;
  Object* module = nullptr;
};

/// Valid when zeroed. It calls no Python code while it holds a lock.
class Profiler {
 public:
  Object* timer;    ///< null for nanoseconds of the monotonic clock
  Object* missing;  ///< `sys.monitoring.MISSING`
  bool needs_locks;
  bool keeps_callers;
  bool counts_builtins;
  std::atomic<bool> is_on;
  std::atomic<bool> lacked_memory;

  void enter(Object* code);
  void enter(const Builtin& builtin);
  /// Python 3.12 and 3.13 report the return of a built-in inside a bound method, but not its call.
  void leave(const MethodDefinition* builtin = nullptr);
  /// Ends every thread's calls in progress.
  void leave_all();

  /// Appends `(callee, caller, calls, nested calls, total time, own time)` for each account. A
  /// function is its code or `(name, type of self, module)`; the caller is `None` for all callers.
  bool list_accounts(Object* list);
  void clear();
  /// Once no thread can use it.
  void release();

 private:
  struct ThreadLedger {
    pthread_t thread;
    ThreadLedger* next;
    std::atomic<bool> is_locked;
    Ledger ledger;
  };
  class Locked;

  double now() const;
  ThreadLedger* own_ledger();
  template <class Describe>
  void enter(const void* callee, Describe describe);
  template <class Action>
  void for_each_thread(Action action);

  std::array<std::atomic<ThreadLedger*>, 64> threads_;  // lists, by a hash of the thread
};

}  // namespace strata::calls
