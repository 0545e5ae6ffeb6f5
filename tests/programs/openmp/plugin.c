// A library with a region, which returns the size of its team.
#include <omp.h>

#include "../record/burn.h"

int crunch(int threads) {
  int team = 0;
  omp_set_num_threads(threads);
#pragma omp parallel  // plugin
  {
    burn(0.02);
#pragma omp barrier
#pragma omp atomic
    ++team;
  }
  return team;
}
