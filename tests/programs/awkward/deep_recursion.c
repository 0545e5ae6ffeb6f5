/* All the work is 5,000 frames down; the 70/30 split is decided at the top. */
#include "common.h"

enum { DEPTH = 5000 };

KEEP uint64_t bottom_work(uint64_t n, uint64_t x) { return spin(n, x); }

KEEP uint64_t descend(int depth, uint64_t n, uint64_t x) {
  volatile uint64_t local = x + depth;
  x = depth > 1 ? descend(depth - 1, n, x + 1) : bottom_work(n, x);
  return x ^ local;
}

KEEP uint64_t root_heavy(uint64_t x) { return descend(DEPTH, 70 * MS, x) + 1; }
KEEP uint64_t root_light(uint64_t x) { return descend(DEPTH, 30 * MS, x) + 2; }

int main(void) {
  uint64_t x = 1;
  for (int round = 0; round < 5; round++)
    x = root_light(root_heavy(x));
  print_checksum(x);
}
