/* Allocates only through a customary wrapper. */
#include <stdlib.h>

__attribute__((noipa)) static void* xmalloc(size_t size) {
  void* block = malloc(size);
  if (!block)
    abort();
  return block;
}

__attribute__((noipa)) static void fill_table(void) { free(xmalloc(1 << 20)); }

int main(void) {
  fill_table();
  return 0;
}
