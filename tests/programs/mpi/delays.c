// Rank 0 is late for the operation that the argument names, in each of a few rounds. Every rank
// prints when it arrived, by the kernel's own calendar clock, which gives the true waiting time.
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { rounds = 3, length = 1 << 16 };
static int rank;
static double data[length];
static double more[length];

static double calendar(void) {
  struct timespec now;
  syscall(SYS_clock_gettime, CLOCK_REALTIME, &now);
  return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

__attribute__((noipa)) static void refine(void) {
  usleep(100000);
  data[0] += 1;
}

static void late_sender(void) {
  if (rank == 0)
    MPI_Send(data, 1, MPI_DOUBLE, 1, 7, MPI_COMM_WORLD);
  else if (rank == 1)
    MPI_Recv(data, 1, MPI_DOUBLE, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void late_receiver(void) {
  if (rank == 0)
    MPI_Recv(data, length, MPI_DOUBLE, 1, 7, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  else if (rank == 1)
    MPI_Ssend(data, length, MPI_DOUBLE, 0, 7, MPI_COMM_WORLD);
}

static void barrier(void) { MPI_Barrier(MPI_COMM_WORLD); }

static void allreduce(void) { MPI_Allreduce(data, more, 4, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD); }

static void broadcast(void) { MPI_Bcast(data, 4, MPI_DOUBLE, 0, MPI_COMM_WORLD); }

static void post_exchange(MPI_Request* requests) {
  MPI_Irecv(more, 8, MPI_DOUBLE, rank ^ 1, 3, MPI_COMM_WORLD, &requests[0]);
  MPI_Isend(data, 8, MPI_DOUBLE, rank ^ 1, 3, MPI_COMM_WORLD, &requests[1]);
}

static void nonblocking(void) {
  MPI_Request requests[2];
  MPI_Status statuses[2];
  post_exchange(requests);
  MPI_Waitall(2, requests, statuses);
}

static void polling(void) {
  MPI_Request requests[2];
  MPI_Status statuses[2];
  post_exchange(requests);
  for (int done = 0; !done;)
    MPI_Testall(2, requests, &done, statuses);
}

static void nonblocking_collective(void) {
  MPI_Request request;
  MPI_Iallreduce(data, more, 4, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

/// Rank 0 dies while the others wait for it, in the last round.
static void killed(void) {
  static int round;
  if (++round == rounds && rank == 0) {
    sleep(1);
    raise(SIGKILL);
  }
  MPI_Barrier(MPI_COMM_WORLD);
}

static const struct {
  const char* name;
  void (*run)(void);
} operations[] = {{"late_sender", late_sender},
                  {"late_receiver", late_receiver},
                  {"barrier", barrier},
                  {"allreduce", allreduce},
                  {"broadcast", broadcast},
                  {"nonblocking", nonblocking},
                  {"polling", polling},
                  {"nonblocking_collective", nonblocking_collective},
                  {"killed", killed},
                  {"balanced", nonblocking}};

/// The second argument is a number of quick exchanges to make first.
int main(int count, char** arguments) {
  MPI_Init(&count, &arguments);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  size_t chosen = 0;
  while (strcmp(operations[chosen].name, arguments[1]) != 0)
    ++chosen;
  for (long left = count > 2 ? strtol(arguments[2], NULL, 10) : 0; left > 0; --left)
    nonblocking();
  MPI_Sendrecv_replace(data, 1, MPI_DOUBLE, rank ^ 1, 0, rank ^ 1, 0, MPI_COMM_WORLD,
                       MPI_STATUS_IGNORE);

  double arrived[rounds];
  for (int round = 0; round < rounds; ++round) {
    if (rank == 0 || strcmp(arguments[1], "balanced") == 0)
      refine();
    arrived[round] = calendar();
    operations[chosen].run();
  }
  for (int round = 0; round < rounds; ++round)
    printf("%d %d %.6f\n", rank, round, arrived[round]);
  fflush(stdout);
  MPI_Finalize();
  return 0;
}
