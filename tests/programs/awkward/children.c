/* Five equal parts: a forked child, children made by fork + exec, vfork + exec
 * and posix_spawn, and the parent. Each child prints its own checksum. */
#include "common.h"

#include <spawn.h>
#include <sys/wait.h>

KEEP uint64_t shared_leaf(uint64_t x) { return spin(100 * MS, x); }
KEEP uint64_t in_plain_fork(void) { return shared_leaf(1) + 1; }
KEEP uint64_t in_fork_exec(void) { return shared_leaf(2) + 1; }
KEEP uint64_t in_vfork_exec(void) { return shared_leaf(3) + 1; }
KEEP uint64_t in_posix_spawn(void) { return shared_leaf(4) + 1; }
KEEP uint64_t in_parent(void) { return shared_leaf(5) + 1; }

static void reap(pid_t pid) {
  int status;
  CHECK(pid > 0 && waitpid(pid, &status, 0) == pid);
  CHECK(WIFEXITED(status) && WEXITSTATUS(status) == 0);
}

int main(int argc, char** argv) {
  if (argc > 1) {
    char role = argv[1][0];
    print_checksum(role == 'f' ? in_fork_exec() : role == 'v' ? in_vfork_exec() : in_posix_spawn());
    return 0;
  }

  pid_t pid = fork();
  if (pid == 0) {
    print_checksum(in_plain_fork());
    _exit(0);
  }
  reap(pid);

  if ((pid = fork()) == 0) {
    execl(argv[0], argv[0], "fork", (char*)NULL);
    _exit(127);
  }
  reap(pid);

  if ((pid = vfork()) == 0) {
    execl(argv[0], argv[0], "vfork", (char*)NULL);
    _exit(127);
  }
  reap(pid);

  char* args[] = {argv[0], "spawn", NULL};
  CHECK(posix_spawn(&pid, argv[0], NULL, NULL, args, environ) == 0);
  reap(pid);

  CHECK(wait(NULL) == -1 && errno == ECHILD); /* no children but its own */
  print_checksum(in_parent());
}
