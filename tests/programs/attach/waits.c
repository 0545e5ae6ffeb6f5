/* Threads that wait in known ways, chosen by the first argument. Prints "ready" once they have
 * started, and ends when its input does. Any EINTR is fatal. */
#include <alloca.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

#define KEEP __attribute__((noinline))

pthread_mutex_t accounts_lock = PTHREAD_MUTEX_INITIALIZER;
struct {
  long entries;
  pthread_mutex_t lock;
} journal = {0, PTHREAD_MUTEX_INITIALIZER};
pthread_mutex_t robust_lock, inheriting_lock, abandoned_lock = PTHREAD_MUTEX_INITIALIZER;
pthread_rwlock_t index_lock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_barrier_t both;
static volatile unsigned long progress;

static pthread_t start(const char* name, void* (*routine)(void*), void* argument) {
  pthread_t thread;
  if (pthread_create(&thread, NULL, routine, argument) != 0)
    abort();
  pthread_setname_np(thread, name);
  return thread;
}

KEEP void* transfer(void* unused) {
  pthread_mutex_lock(&accounts_lock);
  pthread_barrier_wait(&both);
  pthread_mutex_lock(&journal.lock); /* transfer waits here */
  return unused;
}

KEEP void* audit(void* has_timeout) {
  pthread_mutex_lock(&journal.lock);
  pthread_barrier_wait(&both);
  if (has_timeout)
    pthread_mutex_timedlock(&accounts_lock, &(struct timespec){time(NULL) + 3600});
  pthread_mutex_lock(&accounts_lock); /* audit waits here */
  return NULL;
}

KEEP void* take(void* lock) {
  pthread_mutex_lock(lock);
  return NULL;
}

KEEP void* read_index(void* unused) {
  pthread_rwlock_rdlock(&index_lock);
  return unused;
}

KEEP void* join(void* thread) {
  pthread_join((pthread_t)thread, NULL);
  return NULL;
}

KEEP void await_events(int milliseconds) {
  char* room = alloca(sizeof(struct epoll_event) + 200 + progress % 2);
  int events = epoll_create1(0);
  if (epoll_wait(events, (struct epoll_event*)room, 1, milliseconds) < 0)
    exit(4);
  close(events);
}

KEEP void* serve(void* unused) {
  await_events(-1);
  return unused;
}

KEEP void crunch(void) {
  for (int i = 0; i < 100000; i++)
    progress++;
}

KEEP void* compute(void* unused) {
  for (;;)
    crunch();
  return unused;
}

KEEP void* alternate(void* unused) {
  for (;;) {
    crunch();
    await_events(1);
  }
  return unused;
}

KEEP long descend(long depth) {
  volatile char padding[64] = {0};
  return (depth ? descend(depth - 1) : (long)compute(NULL)) + padding[0];
}

KEEP void* dive(void* unused) { return (char*)unused + descend(3000); }

static volatile sig_atomic_t handled;
static void count_signal(int number) { handled += number != 0; }

KEEP void* signal_itself(void* unused) {
  signal(SIGUSR1, count_signal);
  for (;;) {
    handled = 0;
    raise(SIGUSR1);
    if (handled != 1)
      exit(5);
  }
  return unused;
}

static void hold_every_kind(void) {
  pthread_mutexattr_t robust, inheriting;
  pthread_mutexattr_init(&robust);
  pthread_mutexattr_setrobust(&robust, PTHREAD_MUTEX_ROBUST);
  pthread_mutex_init(&robust_lock, &robust);
  pthread_mutexattr_init(&inheriting);
  pthread_mutexattr_setprotocol(&inheriting, PTHREAD_PRIO_INHERIT);
  pthread_mutex_init(&inheriting_lock, &inheriting);
  pthread_mutex_t* on_heap = calloc(1, sizeof *on_heap);
  take(&robust_lock);
  take(&inheriting_lock);
  take(on_heap);
  pthread_rwlock_wrlock(&index_lock);
  pthread_join(start("quitter", take, &abandoned_lock), NULL);
  start("robust", take, &robust_lock);
  start("inheriting", take, &inheriting_lock);
  start("heap", take, on_heap);
  start("abandoned", take, &abandoned_lock);
  start("joiner", join, (void*)start("reader", read_index, NULL));
}

int main(int count, char** words) {
  const char* mode = words[1];
  pthread_barrier_init(&both, NULL, 2);
  if (!strcmp(mode, "deadlock") || !strcmp(mode, "timed")) {
    start("transfer", transfer, NULL);
    start("audit", audit, mode[0] == 't' ? &both : NULL);
  } else if (!strcmp(mode, "kinds")) {
    hold_every_kind();
  } else if (!strcmp(mode, "pool")) {
    for (int i = count > 2 ? strtol(words[2], NULL, 10) : 5; i > 0; i--)
      start("server", serve, NULL);
    start("busy", compute, NULL);
  } else if (!strcmp(mode, "queue")) {
    take(&accounts_lock);
    for (int i = strtol(words[2], NULL, 10); i > 0; i--)
      start("queued", take, &accounts_lock);
  } else if (!strcmp(mode, "deep")) {
    start("busy", dive, NULL);
  } else if (!strcmp(mode, "touchy")) {
    start("alternate", alternate, NULL);
    start("signals", signal_itself, NULL);
    start("server", serve, NULL);
  } else if (!strcmp(mode, "headless")) {
    start("server", serve, NULL);
  }
  puts("ready");
  fflush(stdout);
  if (!strcmp(mode, "headless"))
    pthread_exit(NULL);
  while (getchar() != EOF) {
    printf("%lu\n", progress);
    fflush(stdout);
  }
  return ferror(stdin) ? 3 : 0;
}
