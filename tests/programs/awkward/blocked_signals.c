/* Three workers that block every signal do 75% of the work. */
#include "common.h"

#include <pthread.h>
#include <signal.h>

enum { WORKERS = 3 };

KEEP uint64_t masked_work(uint64_t x) { return spin(125 * MS, x); }
KEEP uint64_t open_work(uint64_t x) { return spin(125 * MS, x); }

KEEP void* worker_thread(void* arg) {
  uint64_t* value = arg;
  sigset_t set;
  sigfillset(&set);
  CHECK(pthread_sigmask(SIG_SETMASK, &set, NULL) == 0);
  *value = masked_work(*value);
  CHECK(pthread_sigmask(SIG_SETMASK, NULL, &set) == 0);
  for (int sig = 1; sig <= SIGSYS; sig++)
    CHECK(sig == SIGKILL || sig == SIGSTOP || sigismember(&set, sig));
  return NULL;
}

int main(void) {
  pthread_t threads[WORKERS];
  uint64_t values[WORKERS];
  for (int i = 0; i < WORKERS; i++) {
    values[i] = i + 2;
    CHECK(pthread_create(&threads[i], NULL, worker_thread, &values[i]) == 0);
  }
  uint64_t x = open_work(1);
  for (int i = 0; i < WORKERS; i++) {
    CHECK(pthread_join(threads[i], NULL) == 0);
    x ^= values[i];
  }
  print_checksum(x);
}
