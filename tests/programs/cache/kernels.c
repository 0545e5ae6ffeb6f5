// Work of several kinds that calls no library, so it is the same under any simulator.
enum { count = 1 << 15 };
static _Alignas(4096) unsigned numbers[count], links[count], spare[count];
static _Thread_local unsigned own[4096];
static unsigned long seed = 1;

#define KERNEL __attribute__((noipa)) static

static inline unsigned next(void) { return (seed = seed * 6364136223846793005 + 1) >> 40; }

KERNEL void shuffle(void) {
  for (unsigned i = 0; i < count; i++) {
    unsigned other = i ? next() % i : 0;
    links[i] = links[other];
    links[other] = i;
    numbers[i] = next();
  }
}

KERNEL unsigned chase(void) {
  unsigned at = 0;
  for (unsigned i = 0; i < 4 * count; i++)
    at = links[at];
  return at;
}

KERNEL void guess(void) {
  for (unsigned i = 0; i < count; i++) {
    if (numbers[i] & 64)  // at random
      __asm__ volatile("nop");
  }
}

KERNEL void sort(unsigned* items, unsigned size) {
  if (size < 2)
    return;
  unsigned half = size / 2;
  sort(items, half);
  sort(items + half, size - half);
  for (unsigned i = 0, left = 0, right = half; i < size; i++)
    spare[i] = right == size || (left < half && items[left] < items[right]) ? items[left++]
                                                                            : items[right++];
  for (unsigned i = 0; i < size; i++)
    ((volatile unsigned*)items)[i] = spare[i];
}

KERNEL unsigned long straddle(void) {
  typedef unsigned long Unaligned __attribute__((aligned(1), may_alias));
  unsigned long sum = 0;
  for (unsigned i = 0; i < count; i++)
    sum += *(Unaligned*)((char*)numbers + next() % (sizeof numbers - 8));
  return sum;
}

KERNEL void tally(void) {
  for (unsigned i = 0; i < count; i++)
    own[next() % 4096] += links[i];
}

// More code than an instruction cache holds.
#define LONG(name, size)                                                            \
  KERNEL void name(void) {                                                          \
    __asm__ volatile(".rept " #size "\n lea 1000(%%rax), %%rax\n .endr" ::: "rax"); \
  }
LONG(first, 2000)
LONG(second, 2100)
LONG(third, 1900)

KERNEL void dispatch(void) {
  static void (*const volatile choices[])(void) = {first, second, third};
  for (unsigned i = 0; i < 300; i++)
    choices[next() % 3]();
}

int main(void) {
  // The stack then falls into the same sets wherever it begins.
  _Alignas(1 << 16) char anchor;
  __asm__ volatile("" ::"r"(&anchor));
  shuffle();
  chase();
  guess();
  straddle();
  tally();
  dispatch();
  sort(numbers, count);
  return own[0] == 1;
}
