// Two OpenMP threads in each rank exchange messages at once, and then one of rank 0's is late.
// Before that, an error handler throws through the library, and a reduction takes its time.
#include <mpi.h>
#include <unistd.h>

#include <cstdio>
#include <ctime>
#include <stdexcept>

static int rank;

static double seconds(clockid_t clock) {
  timespec now{};
  clock_gettime(clock, &now);
  return static_cast<double>(now.tv_sec) + static_cast<double>(now.tv_nsec) / 1e9;
}

[[gnu::noipa]] static void slow_sum(void* /*in*/, void* /*out*/, int* /*count*/,
                                    MPI_Datatype* /*type*/) {
  for (double end = seconds(CLOCK_THREAD_CPUTIME_ID) + 0.1; seconds(CLOCK_THREAD_CPUTIME_ID) < end;)
    continue;
}

static void throw_error(MPI_Comm* /*communicator*/, int* /*code*/, ...) {
  throw std::runtime_error("as planned");
}

static bool fails_by_exception() {
  MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
  MPI_Comm_create_errhandler(throw_error, &handler);
  MPI_Comm_set_errhandler(MPI_COMM_SELF, handler);
  try {
    MPI_Send(&rank, 1, MPI_INT, 5, 0, MPI_COMM_SELF);
  } catch (const std::runtime_error&) {
    return true;
  }
  return false;
}

[[gnu::noipa]] static void exchange(int tag) {
  int received = 0;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Irecv(&received, 1, MPI_INT, 1 - rank, tag, MPI_COMM_WORLD, &request);
  MPI_Send(&rank, 1, MPI_INT, 1 - rank, tag, MPI_COMM_WORLD);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

[[gnu::noipa]] static void refine() { usleep(250000); }

[[gnu::noipa]] static void late() {
  int word = 0;
  if (rank == 0)
    refine();
  std::printf("late %d 0 %f\n", rank, seconds(CLOCK_REALTIME));
  if (rank == 0)
    MPI_Send(&word, 1, MPI_INT, 1, 9, MPI_COMM_WORLD);
  else
    MPI_Recv(&word, 1, MPI_INT, 0, 9, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

int main(int count, char** /*arguments*/) {
  int level = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_MULTIPLE, &level);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (level != MPI_THREAD_MULTIPLE || (count > 1 && !fails_by_exception()))
    return 1;
  MPI_Op sum = MPI_OP_NULL;
  MPI_Op_create(slow_sum, 1, &sum);
  MPI_Allreduce(MPI_IN_PLACE, &level, 1, MPI_INT, sum, MPI_COMM_WORLD);
#pragma omp parallel for num_threads(2) schedule(static)
  for (int thread = 0; thread < 2; ++thread) {
    for (int round = 0; round < 50; ++round)
      exchange(thread);
    if (thread == 1)
      late();
  }
  MPI_Finalize();
}
