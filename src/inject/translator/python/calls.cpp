#include "inject/translator/python/calls.h"

#include <utility>

#include "inject/translator/count/collection.h"
#include "inject/translator/python/names.h"

namespace strata::translator::python {
namespace {

using count::ThreadCounts;

uint64_t frame_of(const shared::Frame& frame) {
  return frame.continuation < 0 ? -frame.continuation : 0;
}

bool is_in_builtin(const ThreadCounts& counts) {
  return frame_of(counts.top()) &&
         callees[shared::number_of(counts.node_of(counts.top()).callee)].is_builtin;
}

void push(Thread& thread, uint32_t callee, uint64_t frame, uint64_t calls) {
  const shared::Frame& top = thread.tool->current->top();
  count::enter(thread,
               {thread.tool->python.site, shared::python_callee | callee, top.stack_pointer,
                top.return_address, -static_cast<int64_t>(frame)},
               callees[callee].toggles, calls);
}

void pop(Thread& thread) {
  ThreadCounts& counts = *thread.tool->current;
  uint64_t marks = counts.pop_call().return_address;
  if (marks & ~counts.top().return_address & count::toggles_collection)
    count::review_stack(thread);
}

/// Ends the calls that the evaluator has made from `frame`. If it does not run that frame, all that
/// it runs are ended, and the result is false.
bool return_to(Thread& thread, uint64_t frame) {
  while (top_frame(thread) && top_frame(thread) != frame)
    pop(thread);
  return top_frame(thread) != 0;
}

/// What follows a specialised bytecode. It changes each time that the specialisation misses.
uint16_t counter_of(uint64_t instruction) { return *pointer_to<uint16_t>(instruction + 2); }

void cancel_builtin(Thread& thread, bool has_called) {
  ThreadCounts& counts = *thread.tool->current;
  --counts.node_of(counts.top()).calls;
  if (!has_called)
    counts.top().entered = counts.counts().total();
  pop(thread);
}

void leave_builtin(Thread& thread, uint64_t instruction) {
  confirm_builtin(thread);
  uint64_t begun = std::exchange(thread.tool->python.builtin_instruction, 0);
  if (!is_in_builtin(*thread.tool->current))
    return;
  // After its last miss, a bytecode is specialised anew and runs again.
  if (instruction == begun)
    cancel_builtin(thread, true);
  else
    pop(thread);
}

}  // namespace

uint64_t top_frame(const Thread& thread) { return frame_of(thread.tool->current->top()); }

void enter_evaluator(Thread& thread, const Interpreter& interpreter, uint32_t site) {
  bool takes_state = interpreter.layout.minor >= 9;
  uint64_t frame = takes_state ? thread.registers.rsi : thread.registers.rdi;
  thread.tool->python = {.address = takes_state ? thread.registers.rdi : 0, .site = site};
  uint64_t code_object = interpreter.code_of(frame);
  if (uint32_t function = describe_code(interpreter, code_object).function)
    push(thread, function, frame, !interpreter.makes_generator(frame, code_object));
  thread.tool->current->counts().python = {};
}

void move_to(Thread& thread, const Interpreter& interpreter, uint64_t frame, uint64_t instruction) {
  if (thread.tool->python.builtin_instruction || is_in_builtin(*thread.tool->current))
    leave_builtin(thread, instruction);
  uint64_t top = top_frame(thread);
  if (frame != top && interpreter.is_entry_mark(frame))
    return;
  uint64_t code_object = interpreter.code_of(frame);
  const Code& code = describe_code(interpreter, code_object);
  if (!code.function) {
    return_to(thread, interpreter.caller_of(frame));
    thread.tool->current->counts().python = {};
    return;
  }
  uint64_t start = interpreter.start_of(frame, code_object);
  unsigned shift = interpreter.pointer_shift();
  Code::Run& run = code.run_at((instruction - start) << shift);
  uint32_t callee = line_callee(code, run);

  bool is_call = false;
  if (frame != top && interpreter.inlines_calls()) {
    uint64_t caller = interpreter.caller_of(frame);
    if (caller != top && caller && !interpreter.is_entry_mark(caller) &&
        !describe_code(interpreter, interpreter.code_of(caller)).function)
      caller = interpreter.caller_of(caller);
    is_call = top && caller == top;
  }
  if (is_call) {
    count::tend_if_due(thread);
    push(thread, callee, frame, !interpreter.makes_generator(frame, code_object));
  } else if (return_to(thread, frame)) {
    thread.tool->current->move_to_line(shared::python_callee | callee);
  } else {  // the C stack was exchanged for another, as greenlets do
    push(thread, callee, frame, 0);
  }
  thread.tool->current->counts().python = {
      .frame = frame, .start = start + (run.start >> shift), .end = start + (run.end >> shift)};
}

void enter_builtin(Thread& thread, uint32_t callee, uint64_t instruction) {
  push(thread, callee, top_frame(thread), 1);
  ThreadState& state = thread.tool->python;
  state.builtin_instruction = instruction;
  state.builtin_counter = counter_of(instruction);
  state.is_builtin_confirmed = false;
  // Whichever comes first, a call or the next bytecode, is left to C++.
  shared::Counts& counts = thread.tool->current->counts();
  counts.deadline = 0;
  counts.python = {};
}

void confirm_builtin(Thread& thread) {
  ThreadState& state = thread.tool->python;
  if (!state.builtin_instruction || state.is_builtin_confirmed ||
      !is_in_builtin(*thread.tool->current))
    return;
  state.is_builtin_confirmed = true;
  if (counter_of(state.builtin_instruction) != state.builtin_counter)
    cancel_builtin(thread, false);
}

}  // namespace strata::translator::python
