// Repeats one OpenMP construct with two threads, and prints the nanoseconds that each took.
#include <omp.h>
#include <stdio.h>
#include <string.h>

enum { batches = 21, size = 100000 };

static volatile long sink;
static double grid[2][size];

static void regions(int count) {
  for (int i = 0; i < count; ++i) {
#pragma omp parallel
    (void)sink;
  }
}

static void barriers(int count) {
#pragma omp parallel
  for (int i = 0; i < count; ++i) {
#pragma omp barrier
  }
}

static void locks(int count) {
#pragma omp parallel
  {
    omp_lock_t lock;
    omp_init_lock(&lock);
    for (int i = 0; i < count; ++i) {
      omp_set_lock(&lock);
      omp_unset_lock(&lock);
    }
    omp_destroy_lock(&lock);
  }
}

static void tasks(int count) {
#pragma omp parallel num_threads(1)
  for (int i = 0; i < count; ++i) {
#pragma omp task
    (void)sink;
#pragma omp taskwait
  }
}

static void sweeps(int count) {
  for (int sweep = 0; sweep < count; ++sweep) {
    const double* from = grid[sweep % 2];
    double* to = grid[1 - sweep % 2];
#pragma omp parallel for
    for (int i = 1; i < size - 1; ++i)
      to[i] = (from[i - 1] + from[i] + from[i + 1]) / 3 + 1;
  }
}

int main(int count, char** arguments) {
  static const struct {
    const char* name;
    void (*run)(int);
    int count;
  } loads[] = {{"region", regions, 5000},
               {"barrier", barriers, 10000},
               {"lock", locks, 100000},
               {"task", tasks, 30000},
               {"sweep", sweeps, 200}};
  omp_set_num_threads(2);
  for (size_t load = 0; load < sizeof loads / sizeof *loads; ++load) {
    if (count < 2 || strcmp(arguments[1], loads[load].name) != 0)
      continue;
    for (int batch = 0; batch < batches; ++batch) {
      double start = omp_get_wtime();
      loads[load].run(loads[load].count);
      printf("%f\n", (omp_get_wtime() - start) * 1e9 / loads[load].count);
    }
  }
}
