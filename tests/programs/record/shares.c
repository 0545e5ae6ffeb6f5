/* Workloads whose split of CPU time is known. The first argument picks one. */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <threads.h>

#include "burn.h"

KEEP void in_program(double seconds) { burn(seconds); }

KEEP void in_kernel(double seconds) {
  static char block[1 << 20];
  int file = open("/dev/urandom", O_RDONLY);
  for (double end = thread_seconds() + seconds; thread_seconds() < end;)
    CHECK(read(file, block, sizeof block) > 0);
  close(file);
}

/* Prints the kernel's true share. The rounds are uneven, to keep no beat with the tick. */
static void user_and_system(void) {
  double kernel = 0;
  for (int round = 0; round < 40; round++) {
    in_program(0.012 + round * 7 % 19 * 0.001);
    kernel -= thread_seconds();
    in_kernel(0.008 + round * 5 % 13 * 0.001);
    kernel += thread_seconds();
  }
  printf("%f\n", kernel / thread_seconds());
}

static inline __attribute__((always_inline)) void spin_until(double moment) {
  while (thread_seconds() < moment)
    sink = spin(MS / 100, sink);
}
KEEP void first_phase(double until) { spin_until(until); }
KEEP void second_phase(double until) { spin_until(until); }

/* Repeats exactly at the default sampling period. */
static void periodic(void) {
  double start = thread_seconds();
  for (int round = 0; round < 1000; round++) {
    first_phase(start + (round + 0.3) / 1000);
    second_phase(start + (round + 1.0) / 1000);
  }
}

KEEP int descend(long depth) {
  volatile int local = 1;
  if (depth == 0)
    in_program(0.3);
  return depth ? descend(depth - 1) + local : 0;
}

/* Only a bare system call can block the agent's signal. */
static void hidden_work(void) {
  uint64_t all = ~UINT64_C(0), previous;
  syscall(SYS_rt_sigprocmask, SIG_SETMASK, &all, &previous, sizeof all);
  burn(0.3);
  syscall(SYS_rt_sigprocmask, SIG_SETMASK, &previous, NULL, sizeof all);
  in_program(0.02);
}

KEEP int standard_thread(void* unused) {
  (void)unused;
  prctl(PR_SET_NAME, "standard");
  in_program(0.2);
  return -7;
}

static void c11_thread(void) {
  thrd_t thread;
  int result = 0;
  CHECK(thrd_create(&thread, standard_thread, NULL) == thrd_success);
  CHECK(thrd_join(thread, &result) == thrd_success && result == -7);
}

/* Assembly as numerical libraries write it: no unwind entry, and rbp used as a counter. */
__asm__(
    ".text; .globl bare_kernel; .type bare_kernel, @function; bare_kernel:"
    "push %rbp; sub $4096, %rsp; mov %rdi, %rbp; 1: dec %rbp; jnz 1b;"
    "add $4096, %rsp; pop %rbp; ret; .size bare_kernel, . - bare_kernel");
void bare_kernel(long count);

KEEP void calls_assembly(int size) {
  volatile char scratch[size]; /* makes this frame depend on rbp */
  for (scratch[0] = 0; thread_seconds() < 0.3; scratch[0]++)
    bare_kernel(1000000);
}

KEEP void realigned(int size) {
  volatile uint8_t scratch[size];
  _Alignas(64) volatile char aligned[64] = {0};
  in_program(0.2);
  scratch[0] = aligned[0];
  sink = scratch[0];
}

KEEP void reads_clock(void) {
  struct timespec now;
  while (thread_seconds() < 0.3) {
    for (int i = 0; i < 10000; i++)
      clock_gettime(CLOCK_MONOTONIC, &now);
  }
}

int main(int count, char** words) {
  CHECK(count > 1);
  const char* name = words[1];
  if (strcmp(name, "system") == 0)
    user_and_system();
  else if (strcmp(name, "periodic") == 0)
    periodic();
  else if (strcmp(name, "deep") == 0)
    descend(strtol(words[2], NULL, 10));
  else if (strcmp(name, "hidden") == 0)
    hidden_work();
  else if (strcmp(name, "c11") == 0)
    c11_thread();
  else if (strcmp(name, "assembly") == 0)
    calls_assembly(count);
  else if (strcmp(name, "realigned") == 0)
    realigned(count);
  else if (strcmp(name, "vdso") == 0)
    reads_clock();
  else
    in_program(strtod(name, NULL));
  return 0;
}
