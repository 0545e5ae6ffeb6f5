// MPI workloads that time themselves. Rank 0 prints the seconds taken and the calls that it made.
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { columns = 1024, rows = 1024 };
static double grids[2][rows + 2][columns];
static int rank;
static int size;

static double relax(double (*from)[columns], double (*to)[columns]) {
  double change = 0;
  for (int i = 1; i <= rows; ++i) {
    for (int j = 1; j < columns - 1; ++j)
      to[i][j] = (from[i - 1][j] + from[i + 1][j] + from[i][j - 1] + from[i][j + 1]) / 4;
    change += to[i][1] - from[i][1];
  }
  return change;
}

/// One step of Jacobi's method on a ring of strips.
static int stencil(long step) {
  double(*grid)[columns] = grids[step % 2];
  int above = (rank + size - 1) % size;
  int below = (rank + 1) % size;
  MPI_Request requests[4];
  MPI_Status statuses[4];
  MPI_Irecv(grid[0], columns, MPI_DOUBLE, above, 0, MPI_COMM_WORLD, &requests[0]);
  MPI_Irecv(grid[rows + 1], columns, MPI_DOUBLE, below, 1, MPI_COMM_WORLD, &requests[1]);
  MPI_Isend(grid[rows], columns, MPI_DOUBLE, below, 0, MPI_COMM_WORLD, &requests[2]);
  MPI_Isend(grid[1], columns, MPI_DOUBLE, above, 1, MPI_COMM_WORLD, &requests[3]);
  MPI_Waitall(4, requests, statuses);
  double change = relax(grid, grids[1 - step % 2]);
  MPI_Allreduce(MPI_IN_PLACE, &change, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  return 6;
}

/// Nothing but the shortest calls.
static int exchange(long step) {
  long received = 0;
  MPI_Request request;
  MPI_Irecv(&received, 1, MPI_LONG, (rank + size - 1) % size, 0, MPI_COMM_WORLD, &request);
  MPI_Send(&step, 1, MPI_LONG, (rank + 1) % size, 0, MPI_COMM_WORLD);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  return 3;
}

int main(int count, char** arguments) {
  MPI_Init(&count, &arguments);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  int (*take_step)(long) = strcmp(arguments[1], "stencil") == 0 ? stencil : exchange;
  long steps = strtol(arguments[2], NULL, 10);
  for (int i = 0; i < 2 * (rows + 2) * columns; ++i)
    ((double*)grids)[i] = 1 + i % 7;
  MPI_Barrier(MPI_COMM_WORLD);

  long calls = 0;
  double start = MPI_Wtime();
  for (long step = 0; step < steps; ++step)
    calls += take_step(step);
  if (rank == 0)
    printf("%f %ld\n", MPI_Wtime() - start, calls);
  MPI_Finalize();
  return 0;
}
