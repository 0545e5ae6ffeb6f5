// Blocks with an idle field; given an argument, also two faults.
#include <stdlib.h>

struct pair {
  volatile long used;
  volatile long stored;
  long spare;
};

__attribute__((noipa)) struct pair* make(void) {
  struct pair* pair = malloc(sizeof *pair);
  pair->stored = 1;
  return pair;
}

__attribute__((noipa)) void drop(struct pair* pair) { free(pair); }

__attribute__((noipa)) long peek(struct pair* pair, int index) { return pair[index].used; }

int main(int count, char** words) {
  (void)words;
  for (int round = 0; round < 100; ++round) {
    struct pair* pair = make();
    pair->used = round;
    peek(pair, 0);
    drop(pair);
  }
  if (count > 1) {
    struct pair* doomed = make();
    peek(doomed, 1);
    drop(doomed);
    doomed->used = 2;  // <b>too late</b>
  }
  return 0;
}
