// Reads one byte of each line of a megabyte, wherever each letter of its input says.
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static _Alignas(64) volatile char block[1 << 20];

__attribute__((noipa)) static void* sweep(void* nothing) {
  for (unsigned i = 0; i < sizeof block; i += 64)
    block[i];
  return nothing;
}

__attribute__((noipa)) static void inside(void) {
  sweep(NULL);
  __asm__ volatile("");
}

static void in_threads(void) {
  pthread_t threads[3];
  for (int i = 0; i < 3; i++)
    pthread_create(&threads[i], NULL, sweep, NULL);
  for (int i = 0; i < 3; i++)
    pthread_join(threads[i], NULL);
}

int main(void) {
  for (char letter; read(0, &letter, 1) == 1; write(1, "\n", 1)) {
    switch (letter) {
      case 'i':
        inside();
        break;
      case 't':
        in_threads();
        break;
      case 'f':
        if (fork() == 0)
          _exit(sweep(NULL) != NULL);
        wait(NULL);
        break;
      case 'k':
        raise(SIGKILL);
        break;
      case 'c':
        *(volatile int*)NULL = 0;
        break;
      case 'm':
        for (int i = 0; i < 100; i++)
          sweep(NULL);
        break;
      default:
        sweep(NULL);
    }
  }
}
