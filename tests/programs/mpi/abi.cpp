// Compares what the agent believes of an MPI library with the library's own header and behaviour.
#include "inject/mpi/abi.h"

#include <mpi.h>

#include <algorithm>
#include <cassert>
#include <cstdio>

#include "wire/mpi.h"

#ifdef OPEN_MPI
constexpr strata::mpi::Abi abi = strata::mpi::open_mpi;
#else
constexpr strata::mpi::Abi abi = strata::mpi::mpich;
#endif

constexpr size_t handle_size = abi.has_pointer_handles ? 8 : 4;
static_assert(sizeof(MPI_Comm) == handle_size && sizeof(MPI_Request) == handle_size &&
              sizeof(MPI_Datatype) == handle_size && sizeof(MPI_Message) == handle_size &&
              sizeof(MPI_Win) == handle_size && sizeof(MPI_Group) == handle_size);
static_assert(abi.any_source == MPI_ANY_SOURCE && abi.proc_null == MPI_PROC_NULL &&
              abi.root == MPI_ROOT && abi.cartesian == MPI_CART && abi.graph == MPI_GRAPH);
static_assert(strata::wire::mpi_records::any_tag == MPI_ANY_TAG && MPI_UNDEFINED < 0 &&
              MPI_SUCCESS == 0 && sizeof(MPI_Count) == 8);
static_assert(std::max({MPI_ERR_BUFFER, MPI_ERR_COUNT, MPI_ERR_TYPE, MPI_ERR_TAG, MPI_ERR_COMM,
                        MPI_ERR_RANK}) == strata::mpi::last_argument_error);
static_assert(abi.status_size == sizeof(MPI_Status) &&
              abi.status_size <= strata::mpi::largest_status);

int main() {
  MPI_Init(nullptr, nullptr);
  assert(abi.in_place == reinterpret_cast<uint64_t>(MPI_IN_PLACE));
  assert(abi.status_ignore == reinterpret_cast<uint64_t>(MPI_STATUS_IGNORE));
  assert(abi.status_ignore == reinterpret_cast<uint64_t>(MPI_STATUSES_IGNORE));
  assert(MPI_Comm_f2c(abi.world) == MPI_COMM_WORLD && MPI_Comm_f2c(abi.self) == MPI_COMM_SELF &&
         MPI_Comm_f2c(abi.null_communicator) == MPI_COMM_NULL);

  constexpr MPI_Count bytes = (MPI_Count{5} << 32) + 3;
  MPI_Status statuses[2] = {};
  statuses[1].MPI_SOURCE = 11;
  statuses[1].MPI_TAG = 12;
  MPI_Status_set_elements_x(&statuses[1], MPI_BYTE, bytes);
  for (bool cancelled : {false, true}) {
    MPI_Status_set_cancelled(&statuses[1], cancelled);
    strata::mpi::Arrival read = abi.arrival(statuses, 1);
    assert(read.source == 11 && read.tag == 12 && read.bytes == bytes &&
           read.cancelled == cancelled);
  }
  MPI_Finalize();
  std::puts("as believed");
}
