// Rank 0 is late for each operation that the arguments name, in a few rounds. Both ranks print when
// they arrived, by the kernel's own calendar clock, which gives the true waiting time.
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define OPERATION __attribute__((noipa)) static void

enum { rounds = 2, length = 1 << 16 };
static int rank;
static double data[length];
static double more[length];
static double arrived;
static MPI_Comm reversed;
static MPI_Comm between;
static MPI_Win window;
static MPI_Status statuses[2];

/// Notes the time, in rank 0 alone or in rank 1 alone.
static void arrive_as(int who) {
  struct timespec now;
  syscall(SYS_clock_gettime, CLOCK_REALTIME, &now);
  if (rank == who)
    arrived = (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

OPERATION refine(void) { usleep(100000); }

OPERATION late_sender(void) {
  if (rank == 0)
    MPI_Send(data, 1, MPI_DOUBLE, 1, 7, MPI_COMM_WORLD);
  else
    MPI_Recv(data, 1, MPI_DOUBLE, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

OPERATION late_receiver(void) {
  if (rank == 0)
    MPI_Recv(data, length, MPI_DOUBLE, 1, 7, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  else
    MPI_Ssend(data, length, MPI_DOUBLE, 0, 7, MPI_COMM_WORLD);
}

OPERATION barrier(void) { MPI_Barrier(MPI_COMM_WORLD); }

OPERATION allreduce(void) { MPI_Allreduce(data, more, 4, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD); }

OPERATION broadcast(void) { MPI_Bcast(data, 4, MPI_DOUBLE, 1, reversed); }

OPERATION reduce(void) { MPI_Reduce(data, more, 4, MPI_DOUBLE, MPI_SUM, 0, reversed); }

static void post_exchange(MPI_Request* requests) {
  MPI_Irecv(more, 8, MPI_DOUBLE, MPI_ANY_SOURCE, 3, reversed, &requests[0]);
  MPI_Isend(data, 8, MPI_DOUBLE, rank, 3, reversed, &requests[1]);
}

OPERATION nonblocking(void) {
  MPI_Request requests[2];
  post_exchange(requests);
  arrive_as(1);
  MPI_Waitall(2, requests, statuses);
}

OPERATION polling(void) {
  MPI_Request requests[2];
  post_exchange(requests);
  arrive_as(1);
  for (int done = 0; !done;)
    MPI_Testall(2, requests, &done, statuses);
}

OPERATION nonblocking_collective(void) {
  MPI_Request request;
  MPI_Iallreduce(data, more, 4, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD, &request);
  arrive_as(1);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

OPERATION persistent(void) {
  static MPI_Request request;
  if (!request && rank == 0)
    MPI_Send_init(data, 2, MPI_DOUBLE, 0, 5, between, &request);
  else if (!request)
    MPI_Recv_init(data, 2, MPI_DOUBLE, 0, 5, between, &request);
  MPI_Start(&request);
  arrive_as(1);
  int index = 0;
  MPI_Waitany(1, &request, &index, MPI_STATUS_IGNORE);
}

OPERATION probing(void) {
  MPI_Message message;
  if (rank == 0) {
    MPI_Send(data, 1, MPI_DOUBLE, 1, 7, MPI_COMM_WORLD);
  } else {
    MPI_Mprobe(MPI_ANY_SOURCE, 7, MPI_COMM_WORLD, &message, MPI_STATUS_IGNORE);
    MPI_Mrecv(data, 1, MPI_DOUBLE, &message, MPI_STATUS_IGNORE);
  }
}

OPERATION file_access(void) {
  MPI_File file;
  MPI_File_open(MPI_COMM_WORLD, "shared.dat", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL,
                &file);
  MPI_File_write_at_all(file, rank, data, 1, MPI_BYTE, MPI_STATUS_IGNORE);
  MPI_File_close(&file);
}

OPERATION one_sided(void) {
  MPI_Group world;
  MPI_Group partner;
  int other = 1 - rank;
  MPI_Comm_group(MPI_COMM_WORLD, &world);
  MPI_Group_incl(world, 1, &other, &partner);
  if (rank == 0) {
    MPI_Win_start(partner, 0, window);
    MPI_Put(data, 1, MPI_DOUBLE, 1, 0, 1, MPI_DOUBLE, window);
    MPI_Win_complete(window);
  } else {
    MPI_Win_post(partner, 0, window);
    MPI_Win_wait(window);
  }
}

/// Rank 0 dies while the other waits for it, in the last round.
OPERATION killed(void) {
  static int round;
  if (++round == rounds && rank == 0)
    raise(SIGKILL);
  MPI_Barrier(MPI_COMM_WORLD);
}

OPERATION aborted(void) {
  if (rank == 0)
    MPI_Abort(MPI_COMM_WORLD, 7);
  MPI_Barrier(MPI_COMM_WORLD);
}

OPERATION balanced(void) { MPI_Barrier(reversed); }

/// Alone, and until it is killed: 50,000 calls a second.
OPERATION steady(void) {
  while (1) {
    for (double start = MPI_Wtime(); MPI_Wtime() < start + 20e-6;) {
    }
    MPI_Barrier(MPI_COMM_SELF);
  }
}

OPERATION hurry(long messages) {
  for (; messages > 0; --messages) {
    if (rank == 0)
      MPI_Send(data, 1, MPI_DOUBLE, 1, 7, MPI_COMM_WORLD);
    else
      MPI_Recv(data, 1, MPI_DOUBLE, 0, 7, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
  MPI_Barrier(MPI_COMM_WORLD);
}

// clang-format off
#define NAMED(operation) {#operation, operation}
static const struct {
  const char* name;
  void (*run)(void);
} operations[] = {
    NAMED(late_sender), NAMED(late_receiver), NAMED(barrier), NAMED(allreduce), NAMED(broadcast),
    NAMED(reduce), NAMED(nonblocking), NAMED(polling), NAMED(nonblocking_collective),
    NAMED(persistent), NAMED(probing), NAMED(killed), NAMED(aborted), NAMED(balanced),
    NAMED(file_access), NAMED(one_sided)};
// clang-format on

static void plant(const char* name) {
  size_t chosen = 0;
  while (strcmp(operations[chosen].name, name) != 0)
    ++chosen;
  void* memory = NULL;
  if (operations[chosen].run == one_sided)
    MPI_Win_allocate(sizeof(double), 1, MPI_INFO_NULL, MPI_COMM_WORLD, &memory, &window);
  for (int round = 0; round < rounds; ++round) {
    if (rank == 0 || operations[chosen].run == balanced)
      refine();
    arrive_as(rank);
    operations[chosen].run();
    printf("%s %d %d %.6f\n", name, rank, round, arrived);
    fflush(stdout);
  }
  if (memory)
    MPI_Win_free(&window);
}

/// An argument that is a number asks for that many quick messages.
int main(int count, char** arguments) {
  MPI_Init(&count, &arguments);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (strcmp(arguments[1], "steady") == 0)
    steady();
  int other = 1 - rank;
  MPI_Comm split;
  MPI_Comm_split(MPI_COMM_WORLD, 0, other, &split);
  MPI_Comm_dup(split, &reversed);
  MPI_Intercomm_create(MPI_COMM_SELF, 0, MPI_COMM_WORLD, other, 9, &between);
  for (int index = 1; index < count; ++index) {
    long messages = strtol(arguments[index], NULL, 10);
    if (messages > 0)
      hurry(messages);
    else
      plant(arguments[index]);
  }
  MPI_Finalize();
  return 0;
}
