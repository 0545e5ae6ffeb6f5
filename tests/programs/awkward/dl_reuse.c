/* Loads and unloads two libraries in turn, so they occupy the same address.
 * Work is split 70/30 between them. */
#include "common.h"

#include <dlfcn.h>

KEEP uint64_t run_plugin(const char* path, uint64_t n, uint64_t x) {
  void* library = dlopen(path, RTLD_NOW);
  CHECK(library);
  uint64_t (*entry)(uint64_t, uint64_t) = dlsym(library, "plugin_entry");
  CHECK(entry);
  x = entry(n, x);
  CHECK(dlclose(library) == 0);
  return x;
}

int main(void) {
  uint64_t x = 1;
  for (int round = 0; round < 20; round++) {
    x = run_plugin("./libalpha.so", MS * 35 / 2, x);
    x = run_plugin("./libomega.so", MS * 15 / 2, x);
  }
  print_checksum(x);
}
