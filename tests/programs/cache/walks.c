// Each function has a known number of misses in a first level of 64 sets of 8 lines.
#include <pthread.h>
#include <stdlib.h>

#define KEEP __attribute__((noipa)) static

enum { far = 1 << 20, rounds = 1000 };
static _Alignas(4096) volatile char block[16 * far];

// Lines this far apart agree in all the low bits of their address.
KEEP void ring(int lines) {
  for (int round = 0; round < rounds; round++) {
    for (int line = 0; line < lines; line++)
      block[line * far + 2048];
  }
}
KEEP void fits(void) { ring(7); }
KEEP void spills(void) { ring(9); }

// It keeps the first line in use, so that only the others are evicted.
KEEP void favours(void) {
  for (int round = 0; round < rounds; round++) {
    for (int line = 1; line < 12; line++)
      block[line * far + 1024], block[1024];
  }
}

KEEP void sweep(void) {
  for (int i = 0; i < far; i += 64)
    block[i];
}
KEEP void sweeps_for_long(void) {
  for (int i = 0; i < 300; i++)
    sweep();
}

KEEP void pong(int left);
KEEP void ping(int left) {
  block[left * 64];
  if (left > 0)
    pong(left - 1);
}
KEEP void pong(int left) { ping(left); }

KEEP void* share(void* nothing) {
  for (int round = 0; round < 50; round++) {
    for (int i = 0; i < 8 * far; i += far / 2) {
      for (int line = 0; line < 64; line++)
        block[8 * far + i + line % 16 * 4096 + line / 16 * 64];
    }
  }
  return nothing;
}

// A conditional jump to a PLT stub, as clang makes them.
__attribute__((naked, noipa)) static int maybe_abs(int number) {
  __asm__("mov %edi, %eax; test %edi, %edi; js abs@PLT; ret");
}

int main(void) {
  fits();
  spills();
  favours();
  sweeps_for_long();
  ping(100000);
  pthread_t threads[3];
  for (int i = 0; i < 3; i++)
    pthread_create(&threads[i], NULL, share, NULL);
  for (int i = 0; i < 3; i++)
    pthread_join(threads[i], NULL);
  int sum = 0;
  for (int i = -100; i < 50; i++)
    sum += maybe_abs(i);
  return sum != 5050 + 1225;
}
