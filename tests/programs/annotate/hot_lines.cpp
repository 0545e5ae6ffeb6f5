// Three quarters of its time is on one line, inside inlined library code. Tests find the @marks.
#include <algorithm>
#include <vector>

#ifndef ROUNDS
#define ROUNDS 1500
#endif

volatile long sink;

[[gnu::noinline]] void scan(const std::vector<int>& values) {  // @scan
  sink = *std::max_element(values.begin(), values.end());      // @search
}  // @scan-end

[[gnu::noinline]] void descend(const std::vector<int>& values, int depth) {
  if (depth == 0)
    scan(values);  // @bottom
  else
    descend(values, depth - 1);  // @again
  sink = depth;
}

int main() {
  std::vector<int> values(100000);
  for (int round = 0; round < ROUNDS; ++round) {
    for (int i = 0; i < 3; ++i)
      scan(values);      // @thrice
    descend(values, 5);  // @once
  }
}
