/* Owns SIGPROF, SIGALRM, their timers and an alternate stack, and checks that
 * it gets its own ticks and no others. 40% of the work is inside a handler. */
#include "common.h"

#include <signal.h>
#include <sys/time.h>
#include <time.h>

enum { TICK_US = 20000 };
static char alt_stack[128 * 1024];
static volatile sig_atomic_t prof_ticks, alarm_ticks, off_stack;
static volatile uint64_t state = 1;

KEEP void on_tick(int sig) {
  char here;
  if ((uintptr_t)&here - (uintptr_t)alt_stack >= sizeof alt_stack)
    off_stack = 1;
  if (sig == SIGPROF)
    prof_ticks++;
  else
    alarm_ticks++;
}

KEEP uint64_t handler_work(uint64_t x) { return spin(40 * MS, x); }
KEEP uint64_t ordinary_work(uint64_t x) { return spin(60 * MS, x); }
KEEP void on_usr1(int sig) { state = handler_work(state) + sig; }
KEEP void send_usr1(void) { CHECK(raise(SIGUSR1) == 0); }

static void install(int sig, void (*handler)(int)) {
  struct sigaction action = {.sa_handler = handler, .sa_flags = SA_ONSTACK | SA_RESTART};
  CHECK(sigaction(sig, &action, NULL) == 0);
}

int main(void) {
  stack_t stack = {.ss_sp = alt_stack, .ss_size = sizeof alt_stack};
  struct itimerval on = {{0, TICK_US}, {0, TICK_US}}, off = {{0, 0}, {0, 0}};
  CHECK(sigaltstack(&stack, NULL) == 0);
  install(SIGPROF, on_tick);
  install(SIGALRM, on_tick);
  install(SIGUSR1, on_usr1);
  clock_t start = clock();
  CHECK(setitimer(ITIMER_PROF, &on, NULL) == 0 && setitimer(ITIMER_REAL, &on, NULL) == 0);

  for (int round = 0; round < 5; round++) {
    state = ordinary_work(state);
    send_usr1();
  }

  CHECK(setitimer(ITIMER_PROF, &off, NULL) == 0 && setitimer(ITIMER_REAL, &off, NULL) == 0);
  long due = (clock() - start) / TICK_US;
  CHECK(prof_ticks >= 1 && prof_ticks <= 2 * due + 5);
  CHECK(alarm_ticks >= 1 && !off_stack);
  struct sigaction seen;
  CHECK(sigaction(SIGPROF, NULL, &seen) == 0 && seen.sa_handler == on_tick);
  CHECK(sigaltstack(NULL, &stack) == 0 && stack.ss_sp == alt_stack);
  print_checksum(state);
}
