// A program with no library, whose every instruction can be counted by hand. It exits with 0 only
// if flags, registers and the red zone came through each kind of branch.
  .intel_syntax noprefix
  .text

.macro FUNCTION name
  .type \name, @function
\name:
.endm
.macro END name
  .size \name, . - \name
.endm

  .globl _start
  FUNCTION _start              // 5 calls and 3 more
  call flags_cross_calls
  call loops
  call odd_calls
  call red_zone
  call tail_one
  xor edi, edi
  mov eax, 60
  syscall
  END _start

  FUNCTION fail
  mov edi, 1
  mov eax, 60
  syscall
  END fail

  FUNCTION flip_carry          // 2 a call
  cmc
  ret
  END flip_carry

  FUNCTION flags_cross_calls   // 2 + 100 * 11 + 1
  lea rbx, [rip + flip_carry]
  mov ebp, 100
1:
  mov al, 127
  add al, 1                    // sets overflow and clears carry
  call flip_carry
  jnc fail
  call rbx
  jmp 2f
2:
  jc fail
  jno fail
  jns fail
  dec ebp
  jnz 1b
  ret
  END flags_cross_calls

  FUNCTION loops               // 1 + 1000 * 2 + 1 + 4; a repeated instruction counts once
  mov ecx, 1000
1:
  nop
  loop 1b
  jrcxz 2f
  ud2
2:
  lea rdi, [rip + buffer]
  mov ecx, 64
  rep stosb
  ret
  END loops

  FUNCTION pops_argument       // 1
  ret 8
  END pops_argument

  FUNCTION odd_calls           // 13
  call 1f                      // only learns its address
1:
  pop rax
  lea rdx, [rip + 1b]
  cmp rax, rdx
  jne fail
  mov rbx, rsp
  push 7
  call pops_argument
  cmp rbx, rsp
  jne fail
  push offset 2f               // a jump by `ret`
  ret
2:
  ret
  END odd_calls

  FUNCTION red_zone            // 11 and 7 more
  pushfq                       // checks alignment, as Java does to identify the processor
  or dword ptr [rsp], 0x40000
  popfq
  lea rcx, [rip + 2f]
  jmp rcx
2:
  push 0
  popfq
  mov qword ptr [rsp - 8], 42
  mov r11, 5
  lea rcx, [rip + 1f]
  stc
  jmp rcx
1:
  jnc fail
  cmp qword ptr [rsp - 8], 42
  jne fail
  cmp r11, 5
  jne fail
  ret
  END red_zone

  FUNCTION tail_one            // 2
  xor eax, eax
  jz tail_two
  END tail_one

  FUNCTION tail_two            // 2
  lea rax, [rip + tail_three]
  jmp rax
  END tail_two

  FUNCTION tail_three          // 1
  ret
  END tail_three

  .lcomm buffer, 64
  .section .note.GNU-stack, "", @progbits
