// For each function named in the arguments that the agent records, prints which of its own
// arguments the agent reads: as a role's letter and a place.
#include <cstdio>

#include "inject/mpi/signatures.h"

int main(int count, char** names) {
  for (int index = 1; index < count; ++index) {
    std::optional<strata::mpi::Signature> signature = strata::mpi::signature_of(names[index]);
    if (!signature)
      continue;
    std::printf("%s %s", names[index], signature->has_large_counts ? "MPI_Count" : "int");
    for (char letter = 'A'; letter <= 'z'; ++letter) {
      if (int place = signature->place_of(strata::mpi::Role{letter}); place >= 0)
        std::printf(" %c%d", letter, place);
    }
    std::puts("");
  }
}
