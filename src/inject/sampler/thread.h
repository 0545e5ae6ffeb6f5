// One sampled thread: its timer, its signal stack and its reports to the recorder.
#pragma once

#include <csignal>

#include "inject/sampler/pacer.h"
#include "inject/sampler/workspace.h"

namespace strata::agent {

constexpr stack_t no_signal_stack{.ss_flags = SS_DISABLE};

class StackCache;

struct Thread {
  void* routine = nullptr;
  void* argument = nullptr;
  uint64_t stack_size = 0;
  uint64_t stack_top = 0;
  int32_t tid = 0;
  int timer = -1;
  uint32_t ticks = 0;
  uint64_t random = 0;
  bool introduced = false;
  stack_t programs_signal_stack = no_signal_stack;  ///< what the program believes is installed
  wire::TaskName name{};
  Pacer pacer;
  WalkHints hints;
  StackCache* stack_cache = nullptr;  ///< mapped when it is first needed

  /// Empty on a coroutine's or a signal's stack, whose bounds are unknown.
  walk::Extent stack_in_use(uint64_t stack_pointer) const;

  /// The agent's signal stack, which lies below this structure. Without one, a signal frame could
  /// overflow a small thread stack.
  stack_t signal_stack();

  /// Tells the recorder the thread's name and CPU time, and returns that time.
  uint64_t report(bool ended);
  /// The same for the first thread of a process, which the recorder can then sample at once.
  uint64_t report_as_new();
};

/// Null in a thread that is not sampled.
extern constinit thread_local Thread* current_thread;

/// Null if there is no memory.
Thread* allocate_thread();
void release_thread(Thread* thread);

/// Once for each program, before `begin_sampling`.
void prepare_threads();

/// Samples the calling thread from now until it ends.
void begin_sampling(Thread& thread);

/// A child of fork has a copy of its thread, but no timer.
void start_timer(Thread& thread);

void stop_timer(Thread& thread);

}  // namespace strata::agent
