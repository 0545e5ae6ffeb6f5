// Allocates at the ends of many paths that share their starts and ends. The size of each block
// says which path led to it.
#include <alloca.h>
#include <stdlib.h>

#include "escape.h"

typedef void Step(const char* path, size_t size);
static Step step_0, step_1, step_2, step_3;
static Step* const steps[] = {step_0, step_1, step_2, step_3};

KEEP static void make_block(size_t size) { free(escape(malloc(size))); }

__attribute__((always_inline)) static inline void go_on(const char* path, size_t size) {
  if (*path != 0)
    steps[*path - '0'](path + 1, (size * 5 + *path - '0') % 1009 + 1);
  else
    make_block(size);
  escape(NULL);
}

KEEP static void step_0(const char* path, size_t size) { go_on(path, size); }

/// Its frame is based on %rbp, and has one of two sizes.
KEEP static void step_1(const char* path, size_t size) {
  escape(alloca(16 + rand() % 2 * 32));
  go_on(path, size);
}

KEEP static void step_2(const char* path, size_t size) {
  char large[40000];
  escape(large);
  go_on(path, size);
}

/// GCC realigns its frame.
KEEP static void step_3(const char* path, size_t size) {
  _Alignas(64) char aligned[64];
  escape(aligned);
  escape(alloca(16 + size % 2 * 32));
  go_on(path, size);
}

int main(void) {
  char path[32] = "000000000000000000000000";
  for (int i = 0; i < 1000; ++i) {
    path[rand() % 24] = "0000011123"[rand() % 10];
    for (int again = 0; again < 3; ++again)
      go_on(path + rand() % 24, 1);
    go_on(path, 1);
  }
}
