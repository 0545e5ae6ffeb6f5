/* Forks in every way while other threads allocate. Each child loses one block. */
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "escape.h"

atomic_bool done;
atomic_long made;
void** inherited;

KEEP void* churn(void* unused) {
  for (long i = 0; !done; i++, made++) {
    free(escape(malloc(16 + i % 2000)));
    if (i % 1000 == 0)
      munmap(mmap(NULL, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 4096);
  }
  return unused;
}

KEEP void before_fork(void) { inherited = calloc(1, 4000); }
KEEP void lose_in_child(void) { escape(malloc(123)); }
KEEP void keep_in_child(void) { inherited[5] = malloc(45); }
KEEP void after_exec(void) { escape(malloc(67)); }

KEEP void map_in_bare_child(void) {
  escape(mmap(NULL, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
}

int main(int count, char** arguments) {
  if (strcmp(arguments[count - 1], "again") == 0) {
    after_exec();
    return 0;
  }
  before_fork();
  pthread_t threads[3];
  for (int i = 0; i < 3; i++)
    pthread_create(&threads[i], NULL, churn, NULL);
  for (int i = 0; i < atoi(arguments[1]); i++) {
    /* After a bare fork malloc itself may be locked, so that child only maps. */
    pid_t child = i % 4 == 3 ? syscall(SYS_fork) : fork();
    if (child == 0 && i % 4 == 3) {
      map_in_bare_child();
      _exit(0);
    }
    if (child == 0) {
      keep_in_child();
      if (i % 4 == 2)
        execl(arguments[0], arguments[0], "again", NULL);
      lose_in_child();
      _exit(0);
    }
    int status;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
  }
  done = 1;
  for (int i = 0; i < 3; i++)
    pthread_join(threads[i], NULL);
  printf("%ld\n", made);
}
