/* Each alloc_* function calls the allocator directly and has one known habit. */
#include "common.h"

/* Makes a block escape, so the compiler keeps the allocation and the stores. */
static inline void* escape(void* block) {
  CHECK(block);
  __asm__ volatile("" : : "r"(block) : "memory");
  return block;
}

/* Loses one block in four. */
KEEP uint64_t alloc_leaky(uint64_t x) {
  for (int i = 0; i < 400; i++) {
    uint64_t* block = escape(malloc(1000));
    *block = x + i;
    x ^= *(uint64_t*)escape(block) >> 3;
    if (i % 4)
      free(block);
  }
  return x;
}

KEEP uint64_t alloc_short_lived(uint64_t x) {
  for (int i = 0; i < 200000; i++) {
    uint64_t* block = escape(malloc(48));
    *block = spin(1000, x);
    x = *(uint64_t*)escape(block);
    free(block);
  }
  return x;
}

/* Filled, then freed without being read. */
KEEP void alloc_never_read(void) {
  for (int i = 0; i < 50; i++)
    free(escape(memset(escape(malloc(65536)), i, 65536)));
}

/* Large enough to get its own mapping; neither read nor written. */
KEEP void alloc_never_touched(void) {
  for (int i = 0; i < 3; i++)
    free(escape(calloc(1024, 40960)));
}

/* Lives for the whole run and is freed by another function. */
KEEP uint64_t* alloc_long_lived(void) {
  void* block;
  CHECK(posix_memalign(&block, 4096, 8192) == 0 && (uintptr_t)block % 4096 == 0);
  return escape(block);
}

int main(void) {
  uint64_t* total = alloc_long_lived();
  *total = alloc_short_lived(alloc_leaky(1));
  alloc_never_read();
  alloc_never_touched();
  print_checksum(*total);
  free(total);
}
