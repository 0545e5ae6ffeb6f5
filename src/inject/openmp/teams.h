// Which run of which region each thread is in.
#pragma once

#include "inject/openmp/member.h"
#include "inject/openmp/thunks.h"

namespace strata::agent::openmp {

/// One run of a region. Its memory is used again, but never unmapped.
struct Team;

/// How a member of a libgomp team starts its work. The runtime is given the `Team`, which begins
/// with this, in place of the program's own data.
struct Launch {
  uint64_t first_word;  ///< of that data: GOMP_parallel_reductions reads it
  void (*body)(void*);
  void* data;
  const TeamQueries* queries;
};

/// The calling thread is about to start a team; null if it cannot be measured.
Team* open_team(const Launch& launch = {});
const Launch& launch_of(const Team& team);

/// Each thread of the team does this before it works, the one that opened it too.
void join_team(Team& team, uint32_t member, uint32_t size);

/// The thread that opened the team does this once all have arrived at the last barrier.
void close_team(Team* team);

/// The calling thread's innermost team and its part in it; null if it has none.
Team* current_team();
Member* current_member();

/// Marks the calling thread's samples as waiting for a lock.
void set_locking(bool is_locking);

}  // namespace strata::agent::openmp
