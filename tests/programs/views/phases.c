// Two named threads with different work. The main thread runs one phase and then another.
#include <pthread.h>
#include <time.h>

static volatile unsigned long sink;

static double cpu_seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

__attribute__((noinline)) void spin(double seconds) {
  double end = cpu_seconds() + seconds;
  do {
    // clang-format off
    for (int step = 0; step < 1000000; ++step) { sink += step; }  // the hot line
    // clang-format on
  } while (cpu_seconds() < end);
}

__attribute__((noinline)) void descend(int depth) {
  if (depth > 0)
    descend(depth - 1);
  else
    spin(0.2);
  ++sink;
}

__attribute__((noinline)) void first_phase(void) {
  spin(0.3);
  ++sink;
}

__attribute__((noinline)) void second_phase(void) {
  descend(3);
  ++sink;
}

static void* help(void* unused) {
  pthread_setname_np(pthread_self(), "helper");
  spin(0.15);
  return unused;
}

int main(void) {
  pthread_t helper;
  pthread_create(&helper, NULL, help, NULL);
  first_phase();
  pthread_join(helper, NULL);
  second_phase();
  return 0;
}
