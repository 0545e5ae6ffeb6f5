// What the sampler needs to know of MPI.
#pragma once

#include <cstdint>

namespace strata::mpi {

/// If the interrupted thread is in an MPI call, tells the recorder that the sample taken at `time`
/// belongs to that call. It is safe in a signal handler.
void mark_sample(int64_t time, uint64_t stack_pointer, uint64_t instruction);

}  // namespace strata::mpi
