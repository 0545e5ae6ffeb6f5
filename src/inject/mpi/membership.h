// Reports which rank this process is, and who belongs to each communicator. It asks only what the
// library knows locally: a message of strata's could hang a job whose other ranks are not recorded.
#pragma once

#include "inject/mpi/arguments.h"

namespace strata::mpi {

// Each is given a call that has succeeded.
void report_joining(uint16_t function, const Arguments& arguments);
void report_communicator(uint16_t function, const Arguments& arguments);
void report_name(const Arguments& arguments);

/// MPI_COMM_WORLD, also once the library can no longer be asked.
uint64_t world_handle();

}  // namespace strata::mpi
