/* Checks that handlers see the program's own state, and that it survives any number of them. */
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <ucontext.h>

#include "../awkward/common.h"

extern char load_site[], divide_site[], invalid_site[], after_trap[], call_site[];
extern char __executable_start[], etext[];

static sigjmp_buf escape;
static volatile siginfo_t seen;
static volatile greg_t registers[NGREG];
static volatile int skipped_bytes;
static volatile long ticks, strays;

static void handle(int number, void (*handler)(int, siginfo_t*, void*), int flags) {
  struct sigaction action = {.sa_sigaction = handler, .sa_flags = SA_SIGINFO | flags};
  CHECK(sigaction(number, &action, NULL) == 0);
}

KEEP void on_fault(int number, siginfo_t* info, void* context) {
  greg_t* live = ((ucontext_t*)context)->uc_mcontext.gregs;
  seen = *info;
  for (int i = 0; i < NGREG; i++)
    registers[i] = live[i];
  if (skipped_bytes < 0)
    siglongjmp(escape, number);
  live[REG_RIP] += skipped_bytes;
  live[REG_RDX] = 99;
}

KEEP long overflow(long depth) {
  volatile long next = depth + 1;
  return next < 0 ? 0 : overflow(next) + next;
}

KEEP void faults(void) {
  long rdx = 0;
  skipped_bytes = 3;
  __asm__ volatile("mov $8, %%eax; mov $77, %%r11d; stc; load_site: mov (%%rax), %%rdx"
                   : "=d"(rdx)::"rax", "r11", "cc");
  CHECK(rdx == 99 && seen.si_addr == (void*)8 && registers[REG_RIP] == (greg_t)load_site);
  CHECK(registers[REG_R11] == 77 && registers[REG_EFL] & 1);

  skipped_bytes = 2;
  __asm__ volatile("mov $8, %%eax; mov $5, %%r11d; mov $6, %%ecx; call_site: call *(%%rax)" ::
                       : "rax", "rcx", "rdx", "r11");
  CHECK(registers[REG_RIP] == (greg_t)call_site && registers[REG_R11] == 5);
  CHECK(registers[REG_RCX] == 6);
  __asm__ volatile("xor %%ecx, %%ecx; divide_site: div %%ecx" ::: "rax", "rcx", "rdx", "cc");
  CHECK(seen.si_signo == SIGFPE && seen.si_addr == divide_site);
  __asm__ volatile("invalid_site: ud2" ::: "rdx");
  CHECK(seen.si_signo == SIGILL && seen.si_addr == invalid_site);
  skipped_bytes = 0;
  __asm__ volatile("int3; after_trap:" ::: "rdx");
  CHECK(seen.si_signo == SIGTRAP && registers[REG_RIP] == (greg_t)after_trap);

  skipped_bytes = -1;
  static char* page;
  page = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  *page = (char)0xc3;
  for (volatile int round = 0; round < 2; round++) {
    if (!sigsetjmp(escape, 1)) {
      ((void (*)(void))page)();
      CHECK(!"ran code that is not executable");
    }
    CHECK(seen.si_code == SEGV_ACCERR && seen.si_addr == page &&
          registers[REG_RIP] == (greg_t)page);
    CHECK(mprotect(page, 4096, PROT_READ | PROT_EXEC) == 0);
    ((void (*)(void))page)();
    CHECK(mprotect(page, 4096, PROT_READ) == 0);
  }
  void (*volatile nowhere)(void) = NULL;
  if (!sigsetjmp(escape, 1))
    nowhere();
  CHECK(seen.si_code == SEGV_MAPERR && registers[REG_RIP] == 0);
  if (!sigsetjmp(escape, 1))
    overflow(0);
  CHECK(registers[REG_RIP] - (greg_t)overflow < 128);
}

KEEP void on_tick(int number, siginfo_t* info, void* context) {
  (void)number, (void)info;
  greg_t* live = ((ucontext_t*)context)->uc_mcontext.gregs;
  strays += live[REG_R15] == 0x5eed &&
            (live[REG_RIP] < (greg_t)__executable_start || live[REG_RIP] >= (greg_t)etext);
  ticks++;
}

KEEP uint64_t leaf(uint64_t x) { return x * 3 + 1; }
static uint64_t (*volatile next_step)(uint64_t) = leaf;
KEEP uint64_t hop(uint64_t x) { return next_step(x ^ x >> 7); }
KEEP uint64_t step(uint64_t x) { return x & 1 ? hop(x) + 1 : leaf(x) + hop(x + 1); }

KEEP uint64_t churn(long rounds) {
  register uint64_t mark __asm__("r15") = 0x5eed;
  uint64_t x = 1;
  double sum = 0;
  for (long i = 0; i < rounds; i++) {
    __asm__ volatile("" : "+r"(mark));
    x = step(x);
    sum += (double)(x & 255);
  }
  mark = 0;
  __asm__ volatile("" : "+r"(mark));
  return x + (uint64_t)sum;
}

KEEP void storm(void) {
  uint64_t calm = churn(20000);
  long pid = getpid();
  struct itimerval on = {{0, 300}, {0, 300}}, off = {{0, 0}, {0, 0}};
  handle(SIGALRM, on_tick, SA_RESTART);
  CHECK(setitimer(ITIMER_REAL, &on, NULL) == 0);
  long rounds = 1;
  for (; ticks < 2000; rounds++) {
    CHECK(churn(20000) == calm);
    for (int i = 0; i < 100; i++)
      CHECK(syscall(SYS_getpid) == pid);
  }
  CHECK(setitimer(ITIMER_REAL, &off, NULL) == 0 && strays == 0);
  printf("%ld %ld\n", rounds, ticks);
}

static sigset_t handler_mask;
static int ends[2];

KEEP void on_wake(int number, siginfo_t* info, void* context) {
  (void)number, (void)info, (void)context;
  pthread_sigmask(SIG_BLOCK, NULL, &handler_mask);
  CHECK(write(ends[1], "x", 1) == 1);
}

KEEP void waits(void) {
  char byte = 0;
  CHECK(pipe(ends) == 0);
  handle(SIGALRM, on_wake, SA_RESTART);
  ualarm(20000, 0);
  CHECK(read(ends[0], &byte, 1) == 1); /* restarted */

  sigset_t usr1, usr2, after;
  CHECK(!sigemptyset(&usr1) && !sigaddset(&usr1, SIGUSR1));
  CHECK(!sigemptyset(&usr2) && !sigaddset(&usr2, SIGUSR2));
  handle(SIGUSR1, on_wake, SA_RESETHAND | SA_NODEFER);
  CHECK(sigprocmask(SIG_BLOCK, &usr1, NULL) == 0 && raise(SIGUSR1) == 0);
  CHECK(sigsuspend(&usr2) == -1 && errno == EINTR);
  CHECK(sigismember(&handler_mask, SIGUSR2) && !sigismember(&handler_mask, SIGUSR1));
  CHECK(sigprocmask(SIG_BLOCK, NULL, &after) == 0 && sigismember(&after, SIGUSR1));
  CHECK(!sigismember(&after, SIGUSR2) && signal(SIGUSR1, SIG_IGN) == SIG_DFL);
  CHECK(syscall(SYS_rt_sigaction, SIGUSR1, 8, 0, 8) == -1 && errno == EFAULT);
}

int main(void) {
  static char room[64 * 1024];
  stack_t stack = {.ss_sp = room, .ss_size = sizeof room};
  CHECK(sigaltstack(&stack, NULL) == 0);
  handle(SIGSEGV, on_fault, SA_ONSTACK);
  handle(SIGFPE, on_fault, 0);
  handle(SIGILL, on_fault, 0);
  handle(SIGTRAP, on_fault, 0);
  faults();
  storm();
  waits();
}
