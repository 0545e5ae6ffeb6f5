/* Three states that enter one another by direct and indirect tail jumps,
 * 900,000 hops to one return. Work is split 50/30/20. */
#include "common.h"

typedef uint64_t state_fn(uint64_t laps, uint64_t x);
state_fn state_red, state_green, state_blue;
static state_fn* volatile after_green = state_blue;

KEEP uint64_t state_red(uint64_t laps, uint64_t x) { return state_green(laps, spin(250, x)); }
KEEP uint64_t state_green(uint64_t laps, uint64_t x) { return after_green(laps, spin(150, x)); }

KEEP uint64_t state_blue(uint64_t laps, uint64_t x) {
  x = spin(100, x);
  return laps > 1 ? state_red(laps - 1, x) : x;
}

KEEP uint64_t run_machine(uint64_t x) { return state_red(300000, x) + 1; }

int main(void) { print_checksum(run_machine(run_machine(1))); }
