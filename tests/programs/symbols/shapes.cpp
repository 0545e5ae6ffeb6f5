// Has inlined, cloned, split and cold code. Tests find lines by their @marks.
#include "shapes.h"

#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace geometry {

double Grid::area(int cells) const {  // @area
  return twice(scale * cells);        // @area-body
}

}  // namespace geometry

[[gnu::cold, gnu::noinline]] void complain(const char* text) { std::puts(text); }

[[gnu::noinline]] int checked(int value) {
  std::printf("%d", value);
  if (value > 1000) {
    complain("too large");
    value = std::rand();
  }
  return std::printf("%d", value) + value;
}

[[gnu::noinline]] int fatal(int value) {
  if (std::printf("%d", value) < 0)
    std::abort();
  return std::printf("%d", value + 1) + value;
}

[[gnu::noinline]] static int scaled(int value, int factor) {
  for (int i = 0; i < value; ++i)
    sink = sink * factor;
  return value;
}

int main(int count, char** arguments) {
  double values[] = {1, 2, 3};
  auto first = [&](int i) { sink = values[i] + 1; };
  auto second = [&](int i) { sink = values[i] * 3; };
  first(count);
  second(count);
  sink = geometry::weigh(values, count);  // @main-weigh
  sink = geometry::weigh_pointer()(values, 1) + geometry::Grid{2}.area(count);
  return checked(count) + fatal(count) + scaled(count, 7) + std::strlen(arguments[0]);
}
