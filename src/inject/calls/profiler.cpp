#include "inject/calls/profiler.h"

#include <sched.h>

#include <ctime>
#include <utility>

namespace strata::calls {

/// With a global interpreter lock, that is enough.
class Profiler::Locked {
 public:
  Locked(const Profiler& profiler, ThreadLedger& thread) : is_locked_(thread.is_locked) {
    while (profiler.needs_locks && is_locked_.exchange(true, std::memory_order_acquire))
      sched_yield();
  }
  Locked(const Locked&) = delete;
  ~Locked() { is_locked_.store(false, std::memory_order_release); }

 private:
  std::atomic<bool>& is_locked_;
};

/// A timer that fails is reported, and the program goes on.
double Profiler::now() const {
  if (!timer) {
    timespec time{};
    clock_gettime(CLOCK_MONOTONIC, &time);
    return static_cast<double>(time.tv_sec * 1'000'000'000 + time.tv_nsec);
  }
  Object* reading = PyObject_CallObject(timer, nullptr);
  double time = reading ? PyFloat_AsDouble(reading) : 0;
  Py_DecRef(reading);
  if (!PyErr_Occurred())
    return time;
  PyErr_WriteUnraisable(timer);
  return 0;
}

/// A thread that has ended leaves its ledger to the next with the same id.
Profiler::ThreadLedger* Profiler::own_ledger() {
  pthread_t self = pthread_self();
  std::atomic<ThreadLedger*>& first = threads_[self * 0x9e3779b97f4a7c15 >> 58];
  for (ThreadLedger* known = first; known; known = known->next) {
    if (known->thread == self)
      return known;
  }
  auto* added = static_cast<ThreadLedger*>(calloc(1, sizeof(ThreadLedger)));
  if (!added)
    return nullptr;
  added->thread = self;
  while (!first.compare_exchange_weak(added->next, added)) {
  }
  return added;
}

template <class Action>
void Profiler::for_each_thread(Action action) {
  for (ThreadLedger* thread : threads_) {
    while (thread)
      action(*std::exchange(thread, thread->next));
  }
}

template <class Describe>
void Profiler::enter(const void* callee, Describe describe) {
  double time = now();
  ThreadLedger* thread = own_ledger();
  Account* account = nullptr;
  uint32_t position = 0;
  if (thread) {
    Locked locked(*this, *thread);
    account = thread->ledger.enter(callee, time, keeps_callers);
    if (account && account->description)
      return;
    position = account ? account->overall : 0;
  }
  // Making an object can start the garbage collector, and so let other threads run.
  Object* description = account ? describe() : nullptr;
  if (!description) {
    PyErr_Clear();
    lacked_memory = true;
    is_on = false;
    return;
  }
  {
    Locked locked(*this, *thread);
    std::span<Account> accounts = thread->ledger.accounts();
    if (position < accounts.size() && accounts[position].callee == callee)
      accounts[position].description = std::exchange(description, nullptr);
  }
  Py_DecRef(description);
}

/// The ledger keeps the code alive, so no other code gets its address.
void Profiler::enter(Object* code) {
  enter(code, [code] { return Py_BuildValue("O", code); });
}

/// `self` is not kept, since it could be large.
void Profiler::enter(const Builtin& builtin) {
  enter(builtin.definition, [&] {
    return Py_BuildValue("sOO", builtin.definition->name,
                         builtin.self ? field_of(builtin.self, object_type) : &_Py_NoneStruct,
                         builtin.module ? builtin.module : &_Py_NoneStruct);
  });
}

void Profiler::leave(const MethodDefinition* builtin) {
  double time = now();
  if (ThreadLedger* thread = own_ledger()) {
    Locked locked(*this, *thread);
    thread->ledger.leave(time, builtin);
  }
}

void Profiler::leave_all() {
  double time = now();
  for_each_thread([&](ThreadLedger& thread) {
    Locked locked(*this, thread);
    thread.ledger.leave_all(time);
  });
}

bool Profiler::list_accounts(Object* list) {
  bool is_whole = true;
  for_each_thread([&](ThreadLedger& thread) {
    for (size_t position = 0; is_whole; ++position) {
      Account account{};
      Object* callee = nullptr;
      Object* caller = &_Py_NoneStruct;
      {
        Locked locked(*this, thread);
        std::span<Account> accounts = thread.ledger.accounts();
        if (position >= accounts.size())
          return;
        account = accounts[position];
        callee = static_cast<Object*>(accounts[account.overall].description);
        if (account.caller < no_caller)
          caller = static_cast<Object*>(accounts[account.caller].description);
        if (!account.calls || account.caller == no_caller || !callee || !caller)
          continue;
        Py_IncRef(callee);
        Py_IncRef(caller);
      }
      Object* row = Py_BuildValue("NNkkdd", callee, caller, account.calls, account.nested_calls,
                                  account.total_time, account.own_time);
      is_whole = row && PyList_Append(list, row) == 0;
      Py_DecRef(row);
    }
  });
  return is_whole;
}

void Profiler::clear() {
  for_each_thread([&](ThreadLedger& thread) {
    Ledger old;
    {
      Locked locked(*this, thread);
      std::swap(old, thread.ledger);
    }
    for (const Account& account : old.accounts())
      Py_DecRef(static_cast<Object*>(account.description));
    old.release();
  });
}

void Profiler::release() {
  clear();
  for_each_thread([](ThreadLedger& thread) { free(&thread); });
  Py_DecRef(timer);
}

}  // namespace strata::calls
