/* 500 threads, each living under a millisecond, do 75% of the work. */
#include "common.h"

#include <pthread.h>

enum { THREADS = 500, BATCH = 4 };

KEEP uint64_t brief_work(uint64_t x) { return spin(MS * 3 / 4, x); }
KEEP uint64_t steady_work(uint64_t x) { return spin(125 * MS, x); }

KEEP void* brief_thread(void* arg) {
  uint64_t* value = arg;
  *value = brief_work(*value);
  return NULL;
}

int main(void) {
  uint64_t x = steady_work(1);
  for (int started = 0; started < THREADS; started += BATCH) {
    pthread_t threads[BATCH];
    uint64_t values[BATCH];
    for (int i = 0; i < BATCH; i++) {
      values[i] = x + i;
      CHECK(pthread_create(&threads[i], NULL, brief_thread, &values[i]) == 0);
    }
    for (int i = 0; i < BATCH; i++) {
      CHECK(pthread_join(threads[i], NULL) == 0);
      x = x * 31 + values[i];
    }
  }
  print_checksum(x);
}
