/* Things that a preloaded sampler could break. The first argument picks one; each checks itself. */
#include <dirent.h>
#include <limits.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "burn.h"

KEEP void work(double seconds) { burn(seconds); }

static void run_thread(void* (*routine)(void*), size_t stack_size) {
  pthread_t thread;
  pthread_attr_t attributes;
  CHECK(pthread_attr_init(&attributes) == 0);
  CHECK(pthread_attr_setstacksize(&attributes, stack_size) == 0);
  CHECK(pthread_create(&thread, &attributes, routine, NULL) == 0);
  CHECK(pthread_join(thread, NULL) == 0);
}

/* Leaves less room on the stack than a signal frame needs. */
static void* nearly_overflow(void* unused) {
  pthread_attr_t attributes;
  void* bottom;
  size_t size;
  CHECK(pthread_getattr_np(pthread_self(), &attributes) == 0);
  CHECK(pthread_attr_getstack(&attributes, &bottom, &size) == 0);
  volatile uint8_t filler[(char*)&size - (char*)bottom - 700];
  filler[0] = 1;
  work(0.1);
  sink = filler[0];
  return unused;
}
static void tiny_stack(void) {
  work(0.001); /* binds clock_gettime */
  run_thread(nearly_overflow, PTHREAD_STACK_MIN);
}

static stack_t small;
static void on_small_stack(int signal) {
  CHECK((uintptr_t)&signal - (uintptr_t)small.ss_sp < small.ss_size);
  work(0.05);
}
static void small_signal_stack(void) {
  stack_t seen;
  CHECK(sigaltstack(NULL, &seen) == 0 && seen.ss_flags == SS_DISABLE);
  char* pages = mmap(NULL, 16384, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  CHECK(mprotect(pages, 4096, PROT_NONE) == 0);
  small = (stack_t){.ss_sp = pages + 4096, .ss_size = 6144};
  struct sigaction action = {.sa_handler = on_small_stack, .sa_flags = SA_ONSTACK}, saved;
  CHECK(sigaction(SIGUSR1, &action, NULL) == 0 && sigaltstack(&small, NULL) == 0);
  work(0.05);
  CHECK(raise(SIGUSR1) == 0 && sigaction(SIGUSR1, NULL, &saved) == 0);
  CHECK(saved.sa_mask.__val[0] == 0);
  CHECK(sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, &seen) == 0 && seen.ss_sp == small.ss_sp);
  CHECK(sigaltstack(NULL, &seen) == 0 && seen.ss_flags == SS_DISABLE);
  work(0.05);
}

static void note_cleanup(void* flag) { *(int*)flag = 1; }
static void* wait_for_ever(void* flag) {
  pthread_cleanup_push(note_cleanup, flag);
  for (;;)
    pause();
  pthread_cleanup_pop(0);
  return NULL;
}
static void cancellation(void) {
  for (int round = 0; round < 3; round++) {
    pthread_t thread;
    int cleaned = 0;
    void* result;
    CHECK(pthread_create(&thread, NULL, wait_for_ever, &cleaned) == 0);
    usleep(20000);
    CHECK(pthread_cancel(thread) == 0 && pthread_join(thread, &result) == 0);
    CHECK(result == PTHREAD_CANCELED && cleaned);
  }
  work(0.15);
}

static void keeps_errno(void) {
  for (double end = thread_seconds() + 0.15; thread_seconds() < end;) {
    errno = EDOM;
    work(0.001);
    CHECK(*(volatile int*)&errno == EDOM);
  }
}

static void every_signal(void) {
  sigset_t all, pending;
  sigfillset(&all);
  for (int number = 1; number < NSIG; number++)
    signal(number, SIG_DFL);
  CHECK(sigprocmask(SIG_SETMASK, &all, NULL) == 0);
  work(0.15);
  CHECK(sigpending(&pending) == 0 && sigisemptyset(&pending));
}

static void descriptors(void) {
  work(0.15);
  DIR* folder = opendir("/proc/self/fd");
  for (struct dirent* entry; (entry = readdir(folder));)
    puts(entry->d_name);
  closedir(folder);
}

static void* fork_often(void* unused) {
  for (int round = 0; round < 40; round++) {
    int status;
    pid_t pid = round % 2 ? fork() : _Fork();
    if (pid == 0) {
      work(0.002);
      _exit(0);
    }
    CHECK(waitpid(pid, &status, 0) == pid && status == 0);
  }
  return unused;
}
static void forks_in_threads(void) {
  pthread_t thread;
  CHECK(pthread_create(&thread, NULL, fork_often, NULL) == 0);
  work(0.1);
  CHECK(pthread_join(thread, NULL) == 0);
}

static void failed_exec(void) {
  CHECK(execlp("no-such-program", "x", NULL) == -1 && errno == ENOENT);
  work(0.15);
}

static void* outlive_main(void* unused) {
  work(0.15);
  return unused;
}
static void main_leaves_first(void) {
  pthread_t thread;
  CHECK(pthread_create(&thread, NULL, outlive_main, NULL) == 0);
  pthread_exit(NULL);
}

static void sandbox(void) {
  struct sock_filter rules[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit_group, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
  };
  work(0.15);
  CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
  CHECK(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &(struct sock_fprog){4, rules}) == 0);
  sink = spin(30 * MS, sink);
}

static void scribble(void) {
  work(0.15);
  char line[512];
  FILE* maps = fopen("/proc/self/maps", "r");
  while (fgets(line, sizeof line, maps)) {
    char* rest;
    char* start = (char*)strtoul(line, &rest, 16);
    if (strstr(line, "memfd:strata"))
      memset(start + 128, 0x5a, (char*)strtoul(rest + 1, NULL, 16) - start - 128);
  }
  fclose(maps);
  usleep(50000);
}

#define CASE(name) \
  { #name, name }
int main(int count, char** words) {
  struct {
    const char* name;
    void (*run)(void);
  } cases[] = {CASE(tiny_stack),        CASE(small_signal_stack),
               CASE(cancellation),      CASE(keeps_errno),
               CASE(every_signal),      CASE(descriptors),
               CASE(failed_exec),       CASE(forks_in_threads),
               CASE(main_leaves_first), CASE(sandbox),
               CASE(scribble)};
  for (size_t i = 0; count > 1 && i < sizeof cases / sizeof cases[0]; i++) {
    if (strcmp(words[1], cases[i].name) == 0) {
      cases[i].run();
      return 0;
    }
  }
  return 2;
}
