/* Sleeps, waits for a lock and computes, for a second each, and prints how long each really took.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <time.h>

#define KEEP __attribute__((noinline))

pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t taken;

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec + time.tv_nsec / 1e9;
}

KEEP void* keep_lock(void* unused) {
  struct epoll_event event;
  pthread_setname_np(pthread_self(), "keeper");
  pthread_mutex_lock(&table_lock);
  pthread_barrier_wait(&taken);
  if (epoll_wait(epoll_create1(0), &event, 1, 1000) != 0)
    exit(4);
  pthread_mutex_unlock(&table_lock);
  return unused;
}

KEEP void do_sleep(void) {
  if (nanosleep(&(struct timespec){1}, NULL) != 0)
    exit(3);
}

KEEP void do_wait(void) {
  pthread_t keeper;
  pthread_barrier_init(&taken, NULL, 2);
  pthread_create(&keeper, NULL, keep_lock, NULL);
  pthread_barrier_wait(&taken);
  pthread_mutex_lock(&table_lock);
  pthread_join(keeper, NULL);
}

KEEP void do_compute(void) {
  for (double end = now() + 1; now() < end;) {
    for (volatile int i = 0; i < 100000; i++) {
    }
  }
}

int main(void) {
  void (*parts[])(void) = {do_sleep, do_wait, do_compute};
  for (int i = 0; i < 3; i++) {
    double start = now();
    parts[i]();
    printf("%f\n", now() - start);
  }
}
