// A cycle of two functions, a function that calls itself, and one that is never called.
#include <stdio.h>
#include <stdlib.h>

static volatile long sink;
static long scale;

static void spin(long rounds) {
  for (long i = 0; i < rounds * scale; ++i)
    sink += i;
}

static void pong(int depth);

static void ping(int depth) {
  spin(3);
  if (depth > 0)
    pong(depth - 1);
}

static void pong(int depth) {
  spin(1);
  if (depth > 0)
    ping(depth - 1);
}

static long fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

static void never(void) { puts("never"); }

int main(int argc, char** argv) {
  scale = argc > 1 ? strtol(argv[1], NULL, 10) : 1000;
  if (argc > 2)
    never();
  ping(10);
  pong(3);
  spin(50);
  return fibonacci(10) != 55;
}
