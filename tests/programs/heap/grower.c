/* Obeys letters on its input, and echoes each: `g` grows, `c` churns, `k` kills it. */
#include <signal.h>
#include <unistd.h>

#include "escape.h"

void* kept[4096];
int count;

KEEP void steady(void) { kept[count++] = malloc(8 << 20); }

KEEP void growing(void) {
  for (int i = 0; i < 100; i++)
    kept[count++] = malloc(10000);
}

/* A pattern that repeats, to which a fixed period would lock on. */
KEEP void churn_small(void) { free(escape(malloc(23))); }
KEEP void churn_medium(void) { free(escape(malloc(999))); }
KEEP void churn_large(void) { free(escape(malloc(5000))); }

int main(void) {
  steady();
  for (char letter; read(0, &letter, 1) == 1;) {
    if (letter == 'g')
      growing();
    for (int i = 0; letter == 'c' && i < 400000; i++) {
      churn_small();
      churn_medium();
      if (i % 4 == 0)
        churn_large();
    }
    if (letter == 'k')
      raise(SIGKILL);
    CHECK(write(1, &letter, 1) == 1);
  }
}
