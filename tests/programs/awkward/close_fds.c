/* Closes every descriptor but stdout and stderr, as a daemon does, reuses the
 * numbers for empty files, and checks that nobody else writes to them. */
#include "common.h"

#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>

enum { LAST_FD = 200 };

KEEP uint64_t before_closing(uint64_t x) { return spin(150 * MS, x); }
KEEP uint64_t after_closing(uint64_t x) { return spin(350 * MS, x); }

int main(void) {
  uint64_t x = before_closing(1);

  close(0);
  if (syscall(SYS_close_range, 3, ~0u, 0) != 0)
    for (int fd = 3; fd < 65536; fd++)
      close(fd);
  CHECK(memfd_create("empty", 0) == 0);
  for (int fd = 3; fd <= LAST_FD; fd++)
    CHECK(dup(0) == fd);

  x = after_closing(x);

  for (int fd = 3; fd <= LAST_FD; fd++) {
    struct stat st;
    CHECK(fstat(fd, &st) == 0 && S_ISREG(st.st_mode) && st.st_size == 0);
  }
  print_checksum(x);
}
