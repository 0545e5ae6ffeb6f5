// Lets the program use signal stacks as if the agent had none.
#include <atomic>

#include "inject/common/interpose.h"
#include "inject/common/kernel.h"
#include "inject/sampler/thread.h"

namespace strata::agent {
namespace {

constexpr uint64_t sample_bit = signal_bit(wire::sample_signal);

/// Whether some signal stack of the program's has no room for a sample's frame on top of one of the
/// program's own handlers. Such handlers then hold samples back.
std::atomic<bool> stacks_are_tight;

/// What the kernel needs to deliver one signal, with the largest registers that most programs use.
constexpr size_t signal_frame_size = 4096;
constexpr size_t roomy_stack = 24 << 10;

void shield_handler(int signal) {
  KernelAction action = exchange_action(signal, nullptr);
  if ((action.flags & SA_ONSTACK) && !(action.mask & sample_bit)) {
    action.mask |= sample_bit;
    exchange_action(signal, &action);
  }
}

void shield_all_handlers() {
  if (stacks_are_tight.exchange(true))
    return;
  for (int signal = 1; signal < NSIG; ++signal)
    shield_handler(signal);
}

}  // namespace

STRATA_WRAPPER int sigaction(int signal, const struct sigaction* action,
                             struct sigaction* previous) noexcept {
  int result = original().sigaction(signal, action, previous);
  if (result == 0 && stacks_are_tight) {
    if (action)
      shield_handler(signal);
    if (previous)
      previous->sa_mask.__val[0] &= ~sample_bit;
  }
  return result;
}

STRATA_WRAPPER int sigaltstack(const stack_t* wanted, stack_t* previous) noexcept {
  Thread* thread = current_thread;
  if (!thread)
    return original().sigaltstack(wanted, previous);
  stack_t ours = thread->signal_stack();
  stack_t installed{};
  if (original().sigaltstack(wanted, &installed) != 0)
    return -1;
  if (wanted) {
    bool disabled = wanted->ss_flags & SS_DISABLE;
    if (disabled || wanted->ss_size < signal_frame_size + 1024)
      system_call(SYS_sigaltstack, &ours, nullptr);
    else if (wanted->ss_size < roomy_stack)
      shield_all_handlers();
  }
  stack_t shown = installed.ss_sp == ours.ss_sp ? thread->programs_signal_stack : installed;
  if (wanted)
    thread->programs_signal_stack = wanted->ss_flags & SS_DISABLE ? no_signal_stack : *wanted;
  if (previous)
    *previous = shown;
  return 0;
}

}  // namespace strata::agent
