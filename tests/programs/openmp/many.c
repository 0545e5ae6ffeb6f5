// Opens that many regions by two paths, and prints its peak resident KiB after a tenth of them and
// at the end.
#include <stdio.h>
#include <stdlib.h>

static void print_peak(void) {
  char line[256];
  FILE* status = fopen("/proc/self/status", "r");
  for (long peak = 0; fgets(line, sizeof line, status);) {
    if (sscanf(line, "VmHWM: %ld", &peak) == 1)
      printf("%ld\n", peak);
  }
  fclose(status);
}

__attribute__((noinline)) long step(void) {
  long count = 0;
#pragma omp parallel num_threads(1) reduction(+ : count)
  ++count;
  return count;
}

__attribute__((noinline)) long left(void) { return step() + 1; }
__attribute__((noinline)) long right(void) { return step() + 2; }

int main(int count, char** arguments) {
  long regions = count > 1 ? atol(arguments[1]) : 0;
  long sum = 0;
  for (long region = 1; region <= regions; ++region) {
    sum += region % 4 ? left() : right();
    if (region == regions / 10 || region == regions)
      print_peak();
  }
  return sum == 0;
}
