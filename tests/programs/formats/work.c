// Known calls and allocations, for other profilers to record. The argument scales its running time.
#include <stdlib.h>

#define KEEP __attribute__((noinline))

static volatile unsigned long sink;
static void* volatile kept[8];
static long scale = 1;

KEEP void spin(long rounds) {
  for (long i = 0; i < rounds * scale; ++i)
    sink += i;
}

KEEP void heavy(void) {
  for (long i = 0; i < 300 * scale; ++i)
    sink ^= i;
  spin(20);
  ++sink;
}

KEEP void light(void) {
  spin(40);
  ++sink;
}

KEEP void odd(int depth);

KEEP void even(int depth) {
  spin(1);
  if (depth > 0)
    odd(depth - 1);
  ++sink;
}

KEEP void odd(int depth) {
  even(depth - 1);
  ++sink;
}

KEEP void descend(int depth) {
  if (depth > 0)
    descend(depth - 1);
  else
    spin(30);
  ++sink;
}

KEEP void hoard(void) {
  for (int i = 0; i < 8; ++i)
    kept[i] = malloc(100000);
}

KEEP void churn(void) {
  for (int i = 0; i < 50; ++i) {
    void* volatile block = malloc(1000);
    free(block);
  }
}

int main(int count, char** arguments) {
  scale = count > 1 ? strtol(arguments[1], NULL, 10) : 1;
  for (int i = 0; i < 3; ++i)
    heavy();
  for (int i = 0; i < 5; ++i)
    light();
  even(6);
  descend(4);
  hoard();
  churn();
  return 0;
}
