// The common case of each call, tail call and return. The rest goes through a gate to events.cpp.
//
// The program's own stack holds its real return addresses, but each of its calls is also a real
// `call` and each return a real `ret`, so that the processor predicts them.
#include "inject/translator/count/offsets.h"
#include "inject/translator/gate.inc"
  .intel_syntax noprefix
  .text

  GATE call_gate, on_slow_call
  GATE tail_gate, on_slow_tail_call
  GATE return_gate, on_slow_return
  GATE jump_gate, on_indirect_jump

// The flags go to ax.
.macro SAVE
  mov gs:[SCRATCH_SPILLS], rax
  mov gs:[SCRATCH_SPILLS + 8], r8
  mov gs:[SCRATCH_SPILLS + 16], r9
  mov gs:[SCRATCH_SPILLS + 24], r10
  lahf
  seto al
.endm

.macro RESTORE
  add al, 127
  sahf
  mov rax, gs:[SCRATCH_SPILLS]
  mov r8, gs:[SCRATCH_SPILLS + 8]
  mov r9, gs:[SCRATCH_SPILLS + 16]
  mov r10, gs:[SCRATCH_SPILLS + 24]
  mov r11, gs:[SCRATCH_SPILLS + 32]
.endm

// Adds the other totals to the first, which is in r10.
.macro ADD_TOTALS
  add r10, gs:[COUNTS_TOTALS + 8]
  add r10, gs:[COUNTS_TOTALS + 16]
  add r10, gs:[COUNTS_TOTALS + 24]
.endm

// Counts the exit that is being taken. Leaves its number in r8 and the sum of the totals in r10.
.macro COUNT_EXIT
  mov r8d, gs:[SCRATCH_SITE]
  movzx r10d, r8b
  shr r8d, 8
  inc qword ptr gs:[r8 * 8 + COUNTS_EXITS]
  add r10, gs:[COUNTS_TOTALS]
  mov gs:[COUNTS_TOTALS], r10
  ADD_TOTALS
.endm

// With the top frame in r9, finds the call's node, counts it and begins the next frame with it.
.macro PUSH_NODE missing
  mov r8d, gs:[SCRATCH_SITE]
  imul r10d, r8d, HASH_SITE
  mov r11d, gs:[COUNTS_CALLEE]
  imul r11d, r11d, HASH_CALLEE
  add r10d, r11d
  imul r11d, dword ptr gs:[r9 + FRAME_CONTEXT], HASH_PARENT
  add r10d, r11d
  shr r10d, 8
  mov r11d, gs:[COUNTS_CALLEE]
  shl r11, 32
  or r8, r11
  jmp 2f
1:
  test r11d, r11d
  jz \missing
  inc r10d
2:
  and r10d, gs:[COUNTS_INDEX_MASK]
  mov r11d, gs:[r10 * 4 + COUNTS_INDEX]
  cmp r8, gs:[r11 + NODE_KEY]
  jne 1b
  mov gs:[r9 + FRAME_SIZE + FRAME_NODE], r11d
  mov r11d, gs:[r11 + NODE_PARENT]
  cmp r11d, gs:[r9 + FRAME_CONTEXT]
  mov r11d, gs:[r9 + FRAME_SIZE + FRAME_NODE]
  jne 1b
  inc qword ptr gs:[r11 + NODE_CALLS]
  mov r10d, gs:[r11 + NODE_CONTEXT]
  mov gs:[r9 + FRAME_SIZE + FRAME_CONTEXT], r10d
.endm

// Both twins have one layout, so that a signal handler can move a thread from one to the other.
.macro FINISH traps
  .if \traps
  int3
  ret
  .else
  ret
  int3
  .endif
.endm

.macro ROUTINES prefix, traps
  .globl \prefix\()enter_call, \prefix\()enter_tail_call, \prefix\()leave_call
  .globl \prefix\()read_return_address, \prefix\()routines_end

  // Called by the callee's pad, which the site has called.
  .balign 64
\prefix\()enter_call:
  mov gs:[SCRATCH_SPILLS + 32], r11
  SAVE
  COUNT_EXIT
  cmp r10, gs:[COUNTS_DEADLINE]
  jae 9f
  mov r9d, gs:[COUNTS_TOP]
  mov gs:[r9 + FRAME_SIZE + FRAME_ENTERED], r10
  shl r8d, 4
  add r8, [rip + exits]
  mov r8, [r8]
  mov gs:[r9 + FRAME_SIZE + FRAME_RETURN_ADDRESS], r8
  PUSH_NODE 9f
  add r9d, FRAME_SIZE
  lea r10, [rsp + 8]
  mov gs:[r9 + FRAME_STACK_POINTER], r10
  mov r11, [r10]
  mov gs:[r9 + FRAME_CONTINUATION], r11
  mov r8, gs:[r9 + FRAME_RETURN_ADDRESS]
  mov [r10], r8
  mov gs:[COUNTS_TOP], r9d
  RESTORE
  FINISH \traps
9:
  RESTORE
  {disp32} jmp call_gate

  // Called on the side stack. A jump is a call only if it leaves nothing of its own on the stack.
  .balign 64
\prefix\()enter_tail_call:
  mov gs:[SCRATCH_SPILLS + 32], r11
  SAVE
  mov r9d, gs:[COUNTS_TOP]
  mov r8, gs:[SCRATCH_STACK_POINTER]
  cmp r8, gs:[r9 + FRAME_STACK_POINTER]
  jne 8f
  mov r10, gs:[COUNTS_TOTALS]
  ADD_TOTALS
  cmp r10, gs:[COUNTS_DEADLINE]
  jae 9f
  mov gs:[r9 + FRAME_SIZE + FRAME_ENTERED], r10
  mov gs:[r9 + FRAME_SIZE + FRAME_STACK_POINTER], r8
  PUSH_NODE 9f
  mov r8, gs:[r9 + FRAME_RETURN_ADDRESS]
  add r9d, FRAME_SIZE
  mov gs:[r9 + FRAME_RETURN_ADDRESS], r8
  mov qword ptr gs:[r9 + FRAME_CONTINUATION], 0
  mov gs:[COUNTS_TOP], r9d
8:
  RESTORE
  FINISH \traps
9:
  RESTORE
  {disp32} jmp tail_gate

  // Jumped to in place of `ret`.
  .balign 64
\prefix\()leave_call:
  mov gs:[SCRATCH_SPILLS + 32], r11
\prefix\()read_return_address:
  mov r11, [rsp]
  SAVE
  COUNT_EXIT
  mov r9d, gs:[COUNTS_TOP]
  cmp r11, gs:[r9 + FRAME_RETURN_ADDRESS]
  jne 9f
  cmp rsp, gs:[r9 + FRAME_STACK_POINTER]
  jne 9f
  cmp r10, gs:[COUNTS_DEADLINE]
  jae 9f
1:
  mov r8d, gs:[r9 + FRAME_NODE]
  mov r11, r10
  sub r11, gs:[r9 + FRAME_ENTERED]
  add gs:[r8 + NODE_INCLUSIVE], r11
  mov r11, gs:[r9 + FRAME_CONTINUATION]
  sub r9d, FRAME_SIZE
  mov gs:[COUNTS_TOP], r9d
  test r11, r11
  jz 1b
  mov [rsp], r11
  RESTORE
  FINISH \traps
9:
  RESTORE
  {disp32} jmp return_gate
\prefix\()routines_end:
.endm

  ROUTINES , 0
  ROUTINES trapping_, 1
