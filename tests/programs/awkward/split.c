/* A 60/30/10 split over one shared leaf: only the callers tell the parts apart. */
#include "common.h"

KEEP uint64_t shared_leaf(uint64_t n, uint64_t x) { return spin(n, x); }
KEEP uint64_t part_sixty(uint64_t x) { return shared_leaf(60 * MS, x) + 1; }
KEEP uint64_t part_thirty(uint64_t x) { return shared_leaf(30 * MS, x) + 2; }
KEEP uint64_t part_ten(uint64_t x) { return shared_leaf(10 * MS, x) + 3; }

int main(void) {
  uint64_t x = 1;
  for (int round = 0; round < 5; round++)
    x = part_ten(part_thirty(part_sixty(x)));
  print_checksum(x);
}
