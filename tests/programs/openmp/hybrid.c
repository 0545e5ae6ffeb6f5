// Thread 1 of rank 1 has more to do, so its team waits for it and rank 0 waits for that team. Each
// rank prints how long its threads waited.
#include <mpi.h>
#include <omp.h>
#include <stdio.h>

#include "../record/burn.h"

__attribute__((noinline)) void refine(void) { burn(0.3); }

int main(void) {
  int level = 0;
  int rank = 0;
  MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &level);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  double arrived[2];
#pragma omp parallel num_threads(2)
  {
    burn(0.02);
    if (rank == 1 && omp_get_thread_num() == 1)
      refine();
    arrived[omp_get_thread_num()] = omp_get_wtime();
  }
  printf("%f\n", 2 * omp_get_wtime() - arrived[0] - arrived[1]);
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Finalize();
}
