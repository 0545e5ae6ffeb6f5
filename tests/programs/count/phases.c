/* For each digit that it reads, calls `step` that many times and then answers. */
#include "../awkward/common.h"

static volatile int sink;

KEEP void step(void) { sink++; }

KEEP int await_digit(void) {
  char digit = 0;
  return write(1, "\n", 1) == 1 && read(0, &digit, 1) == 1 ? digit - '0' : -1;
}

int main(void) {
  for (int count; (count = await_digit()) >= 0;) {
    while (count--)
      step();
  }
}
