/* Preloaded, it starts a thread that waits within it. */
#include <pthread.h>
#include <unistd.h>

void* WAITER(void* unused) {
  for (;;)
    pause();
  return unused;
}

__attribute__((constructor)) static void start(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, WAITER, NULL);
  pthread_setname_np(thread, "library");
}
