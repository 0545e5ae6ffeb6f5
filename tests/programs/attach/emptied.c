/* emptied LIBRARY: runs the library's code and empties its file, while strata is held back. */
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

void spin(void) {
  clock_t end = clock() + CLOCKS_PER_SEC / 20;
  while (clock() < end) {
    for (volatile int i = 0; i < 100000; i++) {
    }
  }
}

int main(int count, char** words) {
  void* library = dlopen(words[count - 1], RTLD_NOW);
  if (!library)
    return 1;
  puts("ready");
  fflush(stdout);
  getchar();
  kill(getppid(), SIGSTOP);
  ((void (*)(void))dlsym(library, "spin"))();
  dlclose(library);
  int failed = truncate(words[count - 1], 0);
  kill(getppid(), SIGCONT);
  spin();
  return failed;
}
