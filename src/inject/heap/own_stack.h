// Runs code on another stack: the program's may be a small coroutine's, and nearly full.
#pragma once

#include "walk/registers.h"

extern "C" void strata_call_on_stack(void* argument, void (*function)(void*), void* stack_top);

namespace strata::heap {

#ifdef STRATA_IN_TRANSLATOR
/// The translator is on a stack of its own already, and knows where the program stands.
walk::Registers program_registers();

template <class Run>
void on_stack(void* /*top*/, Run run) {
  run(program_registers());
}
#else
/// Calls `run(registers)`, with the registers of a frame that stays on the program's stack.
template <class Run>
__attribute__((noinline)) void on_stack(void* top, Run run) {
  walk::Registers registers;
  asm volatile(
      "mov %%rbx, 24(%0); mov %%rbp, 48(%0); mov %%rsp, 56(%0); mov %%r12, 96(%0)\n"
      "mov %%r13, 104(%0); mov %%r14, 112(%0); mov %%r15, 120(%0)\n"
      "lea 0(%%rip), %%rax; mov %%rax, 128(%0)"
      :
      : "D"(registers.data())
      : "rax", "memory");
  auto call = [&] { run(registers); };
  auto enter = [](void* closure) { (*static_cast<decltype(call)*>(closure))(); };
  strata_call_on_stack(&call, enter, top);
}
#endif

}  // namespace strata::heap
