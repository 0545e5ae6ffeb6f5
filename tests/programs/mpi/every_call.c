// Three ranks make every kind of MPI call, with arguments that MPI ignores left invalid, and check
// what comes back. A comment gives each call's bytes, sent and received, over all ranks.
#include <assert.h>
#include <mpi.h>
#include <stdio.h>

enum { size = 3, many = 100 };
static int rank;
static int next;
static int last;
static int out[many];
static int in[many];
static const int ones[size] = {1, 1, 1};
static const int rising[size] = {1, 2, 3};
static const int places[size] = {0, 4, 8};
#define WORLD MPI_COMM_WORLD
#define NO_TYPE MPI_DATATYPE_NULL

static void blocking(void) {
  MPI_Status status;
  MPI_Sendrecv(out, 2, MPI_INT, next, 1, in, many, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD,
               &status);  // MPI_Sendrecv 24 24
  assert(status.MPI_SOURCE == last && status.MPI_TAG == 1 && in[0] == last);
  MPI_Sendrecv_replace(in, 3, MPI_INT, next, 2, last, 2, WORLD, MPI_STATUS_IGNORE);
  // MPI_Sendrecv_replace 36 36
  MPI_Ssend(out, 5, MPI_INT, MPI_PROC_NULL, 0, WORLD);  // MPI_Ssend 0 0
  MPI_Datatype pair;
  MPI_Type_vector(2, 1, 7, MPI_INT, &pair);
  MPI_Type_commit(&pair);
  MPI_Send(out, 2, pair, next, 3, WORLD);  // MPI_Send 48 0
  MPI_Type_free(&pair);
  MPI_Probe(last, 3, WORLD, &status);                    // MPI_Probe 0 0
  MPI_Recv(in, many, MPI_INT, last, 3, WORLD, &status);  // MPI_Recv 0 48
}

static void post(MPI_Request* requests, int count) {
  for (int i = 0; i < count; ++i) {
    MPI_Irecv(&in[i], 1, MPI_INT, MPI_ANY_SOURCE, 4, WORLD, &requests[i]);  // MPI_Irecv 0 0
    MPI_Issend(&out[i], 1, MPI_INT, next, 4, WORLD, &requests[count + i]);  // MPI_Issend 1320 0
  }
}

static void completions(void) {
  MPI_Request requests[2 * many];
  MPI_Status* ignored = MPI_STATUSES_IGNORE;
  int indexes[4];
  int count = 0;
  int flag = 0;
  post(requests, many);
  MPI_Waitall(2 * many, requests, ignored);  // MPI_Waitall 0 1200
  for (post(requests, 2); count != MPI_UNDEFINED;)
    MPI_Waitsome(4, requests, &count, indexes, ignored);  // MPI_Waitsome 0 24
  for (post(requests, 2), count = 0; count != MPI_UNDEFINED;)
    MPI_Testsome(4, requests, &count, indexes, ignored);  // MPI_Testsome 0 24
  for (post(requests, 2), count = 0; count != MPI_UNDEFINED;)
    MPI_Waitany(4, requests, &count, MPI_STATUS_IGNORE);  // MPI_Waitany 0 24
  for (post(requests, 2); !flag || count != MPI_UNDEFINED;)
    MPI_Testany(4, requests, &count, &flag, MPI_STATUS_IGNORE);  // MPI_Testany 0 24
  for (post(requests, 2), flag = 0; !flag;)
    MPI_Testall(4, requests, &flag, ignored);  // MPI_Testall 0 24
}

static void odd_requests(void) {
  MPI_Request requests[2];
  MPI_Status status;
  int flag = 0;
  MPI_Irecv(in, 1, MPI_INT, last, 5, WORLD, &requests[0]);
  MPI_Cancel(&requests[0]);
  MPI_Wait(&requests[0], &status);
  MPI_Test_cancelled(&status, &flag);
  assert(flag);

  MPI_Isend(out, 6, MPI_INT, next, 6, WORLD, &requests[0]);  // MPI_Isend 72 0
  MPI_Request_free(&requests[0]);
  MPI_Message message;
  for (flag = 0; !flag;)
    MPI_Improbe(last, 6, WORLD, &flag, &message, MPI_STATUS_IGNORE);
  MPI_Imrecv(in, many, MPI_INT, &message, &requests[0]);
  for (flag = 0; !flag;)
    MPI_Test(&requests[0], &flag, MPI_STATUS_IGNORE);  // MPI_Test 0 72

  MPI_Recv_init(in, many, MPI_INT, last, 7, WORLD, &requests[0]);
  MPI_Send_init(out, 1, MPI_INT, next, 7, WORLD, &requests[1]);  // MPI_Send_init 0 0
  for (int round = 0; round < 2; ++round) {
    MPI_Startall(2, requests);  // MPI_Startall 24 0
    for (int i = 0; i < 4; ++i)
      MPI_Wait(&requests[i % 2], MPI_STATUS_IGNORE);  // MPI_Wait 0 24
  }
  MPI_Request_free(&requests[0]);
  MPI_Request_free(&requests[1]);
}

static void collectives(void) {
  MPI_Datatype at_root = rank == 0 ? MPI_INT : NO_TYPE;
  MPI_Datatype off_root = rank == 0 ? NO_TYPE : MPI_INT;
  void* own = rank == 0 ? MPI_IN_PLACE : out;
  const int* counts = rank == 0 ? rising : NULL;
  MPI_Bcast(in, 2, MPI_INT, 1, WORLD);                                         // MPI_Bcast 8 16
  MPI_Reduce(own, in, 2, MPI_INT, MPI_SUM, 0, WORLD);                          // MPI_Reduce 24 8
  MPI_Gather(own, 1, off_root, in, 1, at_root, 0, WORLD);                      // MPI_Gather 12 12
  MPI_Gatherv(out, rank + 1, MPI_INT, in, counts, places, at_root, 0, WORLD);  // MPI_Gatherv 24 24
  MPI_Scatter(in, 2, at_root, own, 2, off_root, 0, WORLD);                     // MPI_Scatter 24 24
  MPI_Allgather(MPI_IN_PLACE, 9, NO_TYPE, in, 1, MPI_INT, WORLD);  // MPI_Allgather 12 36
  MPI_Allgatherv(out, rank + 1, MPI_INT, in, rising, places, MPI_INT, WORLD);
  // MPI_Allgatherv 24 72
  MPI_Alltoall(MPI_IN_PLACE, 9, NO_TYPE, in, 2, MPI_INT, WORLD);  // MPI_Alltoall 72 72
  MPI_Datatype types[size] = {MPI_SHORT, MPI_SHORT, MPI_SHORT};
  MPI_Alltoallw(out, ones, places, types, in, ones, places, types, WORLD);  // MPI_Alltoallw 18 18
  MPI_Reduce_scatter(out, in, rising, MPI_INT, MPI_SUM, WORLD);  // MPI_Reduce_scatter 72 24
  MPI_Scan(ones, in, 1, MPI_INT, MPI_SUM, WORLD);                // MPI_Scan 12 12
  assert(in[0] == rank + 1);
  MPI_Request request;
  MPI_Ialltoallv(out, ones, places, MPI_INT, in, ones, places, MPI_INT, WORLD, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);  // MPI_Ialltoallv 36 36
}

static void communicators(void) {
  MPI_Comm ring;
  MPI_Cart_create(WORLD, 1, (int[]){size}, ones, 0, &ring);
  MPI_Neighbor_alltoall(out, 1, MPI_INT, in, 1, MPI_INT, ring);  // MPI_Neighbor_alltoall 24 24
  MPI_Comm copy;
  MPI_Request request;
  MPI_Comm_idup(ring, &copy, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Comm_free(&ring);
  MPI_Comm some;
  MPI_Comm_split(copy, rank == 0 ? MPI_UNDEFINED : 0, 0, &some);
  MPI_Comm between;
  MPI_Intercomm_create(rank == 0 ? MPI_COMM_SELF : some, 0, copy, rank == 0, 8, &between);
  int root = rank == 0 ? 0 : rank == 1 ? MPI_ROOT : MPI_PROC_NULL;
  MPI_Scatterv(out, rank == 1 ? ones : NULL, places, rank == 1 ? MPI_INT : NO_TYPE, in, 1,
               rank == 0 ? MPI_INT : NO_TYPE, root, between);  // MPI_Scatterv 4 4
  MPI_Comm merged;
  MPI_Intercomm_merge(between, rank == 0, &merged);
  MPI_Allreduce(&rank, in, 1, MPI_INT, MPI_SUM, merged);  // MPI_Allreduce 12 12
  assert(in[0] == 3);

  MPI_Win window;
  int* memory = NULL;
  MPI_Win_allocate(64, 4, MPI_INFO_NULL, WORLD, &memory, &window);
  MPI_Win_fence(0, window);
  MPI_Put(out, 4, MPI_INT, next, 0, 4, MPI_INT, window);  // MPI_Put 48 0
  MPI_Win_fence(0, window);
  assert(memory[0] == last);
  MPI_Win_free(&window);
}

static void version_4(void) {
#if MPI_VERSION >= 4
  MPI_Request request;
  MPI_Status status;
  MPI_Exscan_init_c(out, in, 2, MPI_INT, MPI_SUM, WORLD, MPI_INFO_NULL, &request);
  MPI_Start(&request);  // MPI_Start 24 24
  MPI_Wait(&request, &status);
  MPI_Request_free(&request);
  MPI_Count counts[size] = {1, 2, 3};
  MPI_Reduce_scatter_c(out, in, counts, MPI_INT, MPI_SUM, WORLD);  // MPI_Reduce_scatter_c 72 24
  MPI_Isendrecv(out, 1, MPI_INT, next, 9, in, 1, MPI_INT, last, 9, WORLD, &request);
  MPI_Wait(&request, &status);  // MPI_Isendrecv 12 12
#endif
}

int main(void) {
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(WORLD, &rank);
  next = (rank + 1) % size;
  last = (rank + size - 1) % size;
  out[0] = rank;
  blocking();
  completions();
  odd_requests();
  communicators();
  collectives();
  version_4();
  MPI_Finalize();
  printf("rank %d is content\n", rank);
  return 0;
}
