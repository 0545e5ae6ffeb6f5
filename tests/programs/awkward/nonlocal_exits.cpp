// Exceptions and longjmp, each through 40 frames. The work done afterwards
// must not be charged to the frames that were abandoned.
#include "common.h"

#include <csetjmp>

namespace {
constexpr int depth = 40, rounds = 200;
struct Thrown {
  uint64_t value;
};
uint64_t destroyed, carried;
std::jmp_buf landing;
}  // namespace

// C linkage keeps the counted functions' symbols plain.
extern "C" {
KEEP void note_destroyed() { destroyed++; }

struct Guard {
  ~Guard() { note_destroyed(); }
};

KEEP uint64_t throw_chain(int left, uint64_t x) {
  Guard guard;
  if (left == 1 && x != 0)
    throw Thrown{x};
  return left == 1 ? 0 : throw_chain(left - 1, x + 2) ^ x;
}

KEEP uint64_t jump_chain(int left, uint64_t x) {
  volatile uint64_t local = x;
  if (left == 1 && x != 0) {
    carried = x;
    std::longjmp(landing, 1);
  }
  x = left == 1 ? 0 : jump_chain(left - 1, x + 2);
  return x ^ local;
}

KEEP uint64_t after_catch(uint64_t x) { return spin(MS * 3 / 2, x); }
KEEP uint64_t after_jump(uint64_t x) { return spin(MS, x); }
}

namespace rounds_of {
KEEP uint64_t exception_round(uint64_t x) {
  try {
    throw_chain(depth, x | 1);
  } catch (const Thrown& thrown) {
    return after_catch(thrown.value) + 1;
  }
  return 0;
}

KEEP uint64_t longjmp_round(uint64_t x) {
  if (setjmp(landing))
    return after_jump(carried) + 1;
  jump_chain(depth, x | 1);
  return 0;
}
}  // namespace rounds_of

int main() {
  uint64_t x = 1;
  for (int i = 0; i < rounds; i++)
    x = rounds_of::exception_round(x);
  for (int i = 0; i < rounds; i++)
    x = rounds_of::longjmp_round(x);
  CHECK(destroyed == depth * rounds);
  print_checksum(x);
}
