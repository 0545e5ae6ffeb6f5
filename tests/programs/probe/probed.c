/* Makes calls whose number, arguments, results and durations are known. */
#include <fcntl.h>
#include <sys/sdt.h>

#include "../awkward/common.h"

static volatile char sink;

KEEP int classify(int value, const char* name) { return value % 4 == 0 ? -1 : name[0]; }
KEEP void nap(int milliseconds) {
  usleep(milliseconds * 1000);
  __asm__ volatile("");
}

KEEP void from_left(int i) { CHECK(classify(i % 8, "left") != 0); }
KEEP void from_right(int i) { CHECK(classify(i % 8, "right") != 0); }

/* With an argument, it first says that it is ready and waits for a line. */
int main(int count, char** words) {
  if (count > 1) {
    puts(words[1]);
    fflush(stdout);
    getchar();
  }
  sink = *(volatile const char*)"left"; /* brings the strings' page in */
  for (int i = 0; i < 400; i++) {
    (i < 304 ? from_left : from_right)(i);
    DTRACE_PROBE2(probed, step, i % 2, -5);
  }
  for (int i = 0; i < 6; i++) {
    nap(i < 4 ? 0 : 300);
    CHECK(open("/no/such/file", O_RDONLY) == -1);
  }
}
