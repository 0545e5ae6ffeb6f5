// Regions in a method, in a template, and one that is opened by a tail call.
#include "../record/burn.h"

namespace geometry {

struct Mesh {
  double seconds = 0.03;
  void smooth(int rounds) const;
};

[[gnu::noinline]] void Mesh::smooth(int rounds) const {
#pragma omp parallel for  // method
  for (int round = 0; round < rounds; ++round)
    burn(seconds);
}

}  // namespace geometry

template <class Number>
[[gnu::noinline]] Number total(Number seconds) {
  Number sum = 0;
#pragma omp parallel reduction(+ : sum)  // template
  {
    burn(seconds);
    sum += seconds;
  }
  return sum;
}

[[gnu::noinline]] void tail_call() {
#pragma omp parallel  // tail
  burn(0.03);
}

int main() {
  geometry::Mesh().smooth(2);
  tail_call();
  return total(0.03) < 0;
}
