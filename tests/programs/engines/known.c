/* Workloads whose waits and events are known. The first argument picks one. */
#include <pthread.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "../record/burn.h"

static pthread_mutex_t ledger_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t has_lock;
static int ping[2], pong[2];

static double wall_seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* Prints the time that the call took, as the program saw it. */
#define TIMED(call)                                   \
  do {                                                \
    double start = wall_seconds();                    \
    call();                                           \
    printf("%s %f\n", #call, wall_seconds() - start); \
  } while (0)

KEEP void* hold_lock(void* unused) {
  prctl(PR_SET_NAME, "holder");
  pthread_mutex_lock(&ledger_lock);
  pthread_barrier_wait(&has_lock);
  CHECK(sleep(1) == 0);
  pthread_mutex_unlock(&ledger_lock);
  return unused;
}

KEEP void sleeping(void) { CHECK(sleep(1) == 0); }
KEEP void locking(void) { CHECK(pthread_mutex_lock(&ledger_lock) == 0); }
KEEP void computing(void) {
  for (double end = wall_seconds() + 1; wall_seconds() < end;)
    sink = spin(MS / 10, sink);
}

static void thirds(void) {
  pthread_t holder;
  TIMED(sleeping);
  pthread_barrier_init(&has_lock, NULL, 2);
  CHECK(pthread_create(&holder, NULL, hold_lock, NULL) == 0);
  pthread_barrier_wait(&has_lock);
  TIMED(locking);
  TIMED(computing);
}

KEEP void* echo(void* unused) {
  for (char byte; read(ping[0], &byte, 1) == 1;)
    CHECK(write(pong[1], &byte, 1) == 1);
  return unused;
}

KEEP void chatter(void) {
  char byte = 0;
  for (double end = wall_seconds() + 0.6; wall_seconds() < end;)
    CHECK(write(ping[1], &byte, 1) == 1 && read(pong[0], &byte, 1) == 1);
}

KEEP void rest(void) { CHECK(usleep(300000) == 0); }

/* One long wait, straight after far too many short ones to capture. */
static void flood(void) {
  pthread_t partner;
  CHECK(pipe(ping) == 0 && pipe(pong) == 0 && pthread_create(&partner, NULL, echo, NULL) == 0);
  TIMED(chatter);
  TIMED(rest);
}

static inline __attribute__((always_inline)) void touch(size_t pages) {
  volatile char* block =
      mmap(NULL, pages * 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  CHECK(block != MAP_FAILED);
  madvise((void*)block, pages * 4096, MADV_NOHUGEPAGE);
  for (size_t page = 0; page < pages; page++) {
    block[page * 4096] = 1;
    sink = spin(MS / 200, sink);
  }
}
KEEP void touch_few(void) { touch(100); }
KEEP void touch_some(void) { touch(5000); }
KEEP void touch_many(void) { touch(15000); }

KEEP void nap(void) {
  for (int count = 0; count < 50; count++)
    CHECK(usleep(2000) == 0);
}

KEEP void stuck(void) { CHECK(read(0, &(char){0}, 1) == 0); }

KEEP void* old_thread(void* unused) {
  for (;;)
    burn(1);
  return unused;
}

KEEP void* new_thread(void* unused) {
  burn(0.2);
  return unused;
}

KEEP void in_child(void) { burn(0.2); }

/* Has a busy thread from the start. For each line of input it runs a thread and a child. */
static void serve(void) {
  pthread_t thread;
  CHECK(pthread_create(&thread, NULL, old_thread, NULL) == 0);
  for (char line[16];
       puts("ready") >= 0 && fflush(stdout) == 0 && fgets(line, sizeof line, stdin);) {
    CHECK(pthread_create(&thread, NULL, new_thread, NULL) == 0 && pthread_join(thread, NULL) == 0);
    if (fork() == 0) {
      in_child();
      _exit(0);
    }
    CHECK(wait(NULL) > 0);
  }
}

KEEP void briefly(void) { burn(0.005); }

int main(int count, char** words) {
  CHECK(count > 1);
  if (strcmp(words[1], "thirds") == 0) {
    thirds();
  } else if (strcmp(words[1], "flood") == 0) {
    flood();
  } else if (strcmp(words[1], "events") == 0) {
    touch_few();
    touch_some();
    touch_many();
    nap();
  } else if (strcmp(words[1], "stuck") == 0) {
    CHECK(puts("ready") >= 0 && fflush(stdout) == 0);
    stuck();
  } else if (strcmp(words[1], "serve") == 0) {
    serve();
  } else {
    briefly();
  }
  return 0;
}
