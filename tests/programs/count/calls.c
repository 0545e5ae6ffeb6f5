/* Calls of every shape, with known counts. The argument names how the program ends. */
#include <pthread.h>
#include <signal.h>

#include "../awkward/common.h"

static volatile uint64_t sink;

KEEP void work(int n) {
  for (int i = 0; i < n; i++)
    sink += i;
}
KEEP void cheap_caller(void) {
  for (int i = 0; i < 90; i++)
    work(10);
}
KEEP void costly_caller(void) {
  for (int i = 0; i < 10; i++)
    work(10000);
}

KEEP __attribute__((cold)) void complain(void) { sink++; }
KEEP void has_cold_part(int n) {
  if (n % 10 == 0)
    complain();
  sink += n;
}
KEEP void frameless_cold_part(int n) {
  if (n % 10 == 0)
    complain();
}

KEEP int fibonacci(int n) {
  volatile int result = n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
  return result;
}

KEEP void through_plt(const char* text) {
  for (int i = 0; i < 7; i++)
    sink += strtol(text, NULL, 10 + i);
}

KEEP void* worker(void* rounds) {
  pthread_setname_np(pthread_self(), "helper");
  work((int)(intptr_t)rounds);
  return NULL;
}

KEEP void finish(const char* how) {
  if (strcmp(how, "crash") == 0)
    *(volatile int*)8 = 0;
  if (strcmp(how, "_exit") == 0)
    _exit(3);
  if (strcmp(how, "kill") == 0)
    raise(SIGKILL);
  if (strcmp(how, "gs") == 0)
    __asm__ volatile("mov %%gs:0, %%rax" ::: "rax");
  if (strcmp(how, "thread") == 0) {
    pthread_t thread;
    CHECK(!pthread_create(&thread, NULL, worker, (void*)5000) && !pthread_join(thread, NULL));
  }
}

int main(int count, char** words) {
  cheap_caller();
  costly_caller();
  for (int i = 0; i < 100; i++) {
    has_cold_part(i);
    frameless_cold_part(i);
  }
  fibonacci(20);
  through_plt("12");
  finish(count > 1 ? words[1] : "");
  return 0;
}
