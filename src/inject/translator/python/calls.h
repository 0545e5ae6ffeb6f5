// Keeps a frame on the shadow stack for each Python call, whose callee is the line that it is on.
//
// The frames lie on that of the evaluator, and end with it.
#pragma once

#include <cstdint>

#include "inject/translator/thread.h"

namespace strata::translator::python {

struct Interpreter;

struct ThreadState {
  uint64_t address;  ///< of the PyThreadState that the evaluator was last called with
  uint32_t site;     ///< stands for the evaluator as a caller

  // The inline built-in that has just begun, if any.
  uint64_t builtin_instruction;
  uint16_t builtin_counter;
  bool is_builtin_confirmed;
};

/// The evaluator is called, with its arguments in the thread's registers.
void enter_evaluator(Thread& thread, const Interpreter& interpreter, uint32_t site);
/// The evaluator is about to run the bytecode of `frame` at `instruction`.
void move_to(Thread& thread, const Interpreter& interpreter, uint64_t frame, uint64_t instruction);
/// That bytecode is the specialised call of a built-in, with that number.
void enter_builtin(Thread& thread, uint32_t callee, uint64_t instruction);
/// Takes that call back if the bytecode has since found that it has something else to call.
void confirm_builtin(Thread& thread);

/// The interpreter's frame for the top of the shadow stack, or 0 if native code is there.
uint64_t top_frame(const Thread& thread);

}  // namespace strata::translator::python
