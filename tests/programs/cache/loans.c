// Keeps values in the registers and flags that simulation borrows, across all that can come
// between.
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <ucontext.h>

#include "../awkward/common.h"

static volatile int ticks;
static greg_t seen[NGREG];
static long cells[1 << 14];

#define ROUTINE(name, code)                                                                \
  __attribute__((naked, noipa)) static long name(long* rdi, long rsi) {                    \
    __asm__(".intel_syntax noprefix\n mov r8, 1; mov r9, 2; mov r10, 3; mov r11, 4\n" code \
            "\n ret\n .att_syntax");                                                       \
  }
#define DIGITS \
  "imul rax, r8, 10; add rax, r9; imul rax, 10; add rax, r10; imul rax, 10; add rax, r11"

// The carry is live through each round, in which the accesses miss.
ROUTINE(carry,
        "mov rcx, rsi; mov r9, rdi; xor r8d, r8d; stc;"
        "1: mov r10, [r9 + r8 * 8]; lea r11, [r11 + r10 + 1]; mov [r9 + r8 * 8 + 8], r11;"
        "lea r8, [r8 + 8]; push r8; pop r10; loop 1b; adc r11, r10; mov rax, r11")
ROUTINE(flags_through_a_call,
        "mov eax, 0x7fffffff; inc eax; call 1f; mov r8, [rdi]; setno al; movzx eax, al;"
        "cmovc r11, r8; lea rax, [rax + r11]; ret; 1: mov [rdi], r9; jmp 2f; 2: mov r10, [rdi]")
ROUTINE(faults, "inc r10; cmp r8, r9; mov ecx, 0; mov rax, [rcx + 4096];" DIGITS)
ROUTINE(system_call, "mov eax, 39; syscall; mov r11, 4;" DIGITS)
ROUTINE(calls_through_r11, "lea r11, [rip + 1f]; call r11; mov r11, 4;" DIGITS "; ret; 1: inc r10")

static void on_fault(int number, siginfo_t* info, void* context) {
  greg_t* live = ((ucontext_t*)context)->uc_mcontext.gregs;
  for (int i = 0; i < NGREG; i++)
    seen[i] = live[i];
  live[REG_R9] = 7;
  live[REG_RIP] += 7;
}

static void on_tick(int number) {
  ticks++;
  __asm__ volatile("xor %%r8, %%r8; xor %%r9, %%r9; xor %%r10, %%r10; xor %%r11, %%r11" ::
                       : "r8", "r9", "r10", "r11", "cc");
}

int main(void) {
  CHECK(flags_through_a_call(cells + 1, 0) == 4);
  CHECK(system_call(NULL, 0) == 1234 && calls_through_r11(NULL, 0) == 1244);
  sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO}, NULL);
  CHECK(faults(NULL, 0) == 1744);
  CHECK(seen[REG_R8] == 1 && seen[REG_R9] == 2 && seen[REG_R10] == 4 && seen[REG_R11] == 4);
  CHECK((seen[REG_EFL] & 0x8c1) == 0x81);

  signal(SIGALRM, on_tick);
  setitimer(ITIMER_REAL, &(struct itimerval){{0, 700}, {0, 700}}, NULL);
  int rounds = 0;
  for (; ticks < 100; rounds++)
    CHECK(carry(cells, 2048) == 4 + 2048 + 8 * 2048 + 1);
  setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
  printf("%d\n", rounds);
}
