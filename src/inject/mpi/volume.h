// How many bytes a call's buffers hold.
//
// MPI ignores many arguments, such as a receive type away from the root, and asking about one of
// those could abort the program. So this asks only after a call has succeeded with them.
#pragma once

#include "inject/mpi/arguments.h"

namespace strata::mpi {

struct Volume {
  uint64_t sent = 0;
  uint64_t received = 0;
};

// For a buffer of one count and one type.
uint64_t send_size(const Arguments& arguments);
uint64_t receive_size(const Arguments& arguments);

Volume collective_volume(const Arguments& arguments);

}  // namespace strata::mpi
