// Nearly all the time is in library code that is inlined into one line.
#include <algorithm>
#include <ctime>
#include <numeric>
#include <vector>

[[gnu::noinline]] long position_of(const std::vector<int>& labels, int label) {
  return std::find(labels.begin(), labels.end(), label) - labels.begin();  // the hot line
}

extern "C" long search(double seconds) {
  std::vector<int> labels(200000);
  std::iota(labels.begin(), labels.end(), 0);
  long sum = 0;
  std::clock_t end = std::clock() + static_cast<std::clock_t>(seconds * CLOCKS_PER_SEC);
  for (int round = 0; std::clock() < end; ++round)
    sum += position_of(labels, 150000 + round % 100);
  return sum;
}
