// Passes each MPI call on to the library, and records it.
#pragma once

namespace strata::mpi {

/// Once, when the library has been found.
void prepare_recording();

/// From the start of MPI_Init, for as long as a recorder listens to this process.
bool is_recording();

}  // namespace strata::mpi
