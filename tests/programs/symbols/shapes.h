// Functions that two units both inline and copy.
#pragma once

#include <cstddef>

extern volatile double sink;

namespace geometry {

struct Grid {
  double scale;
  double area(int cells) const;
};

static inline double weigh(const double* values, size_t count) {  // @weigh
  return values[count] * sink;                                    // @weigh-body
}

template <class T>
T twice(T value) {
  sink = value;  // @twice-body
  return value + value;
}

double (*weigh_pointer())(const double*, size_t);

}  // namespace geometry
