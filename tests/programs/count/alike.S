// Pairs of instructions that differ only in a constant, which changes what they do. It exits with 0
// only if the second of each pair is not taken for the first.
  .intel_syntax noprefix
  .text

  .globl _start
_start:
  call shifts
  mov al, 127
  add al, 1                    // sets overflow
  call shifts_by_nothing
  jno fail

  mov rbx, rsp
  push 0
  call pops_one
  push 0
  push 0
  call pops_two
  call 1f                      // no call, unlike those before it
1:
  pop rax
  cmp rbx, rsp
  jne fail

  mov dword ptr [rip + first], 1
  mov dword ptr [rip + second], 2
  cmp dword ptr [rip + first], 1
  jne fail
  cmp dword ptr [rip + second], 2
  jne fail
  xor edi, edi
  jmp 2f
fail:
  mov edi, 1
2:
  mov eax, 60
  syscall

shifts:
  shl edx, 2
  ret
shifts_by_nothing:             // keeps the flags
  shl edx, 0
  ret
pops_one:
  ret 8
pops_two:
  ret 16

  .lcomm first, 4
  .lcomm second, 4
  .section .note.GNU-stack, "", @progbits
