// Finds the row of shared sums for each part of a region and each place of waiting. It never waits.
#pragma once

#include "wire/openmp.h"

namespace strata::agent::openmp {

/// Zeroed memory that any child of this process finds zeroed again; null on failure.
void* map_for_this_process(size_t size);

/// Where the sums go from now on.
void use_tallies(wire::OpenMpTallies* tallies);

/// Call it once a runtime has been found. False if nothing can be measured.
bool prepare_tallies();

/// Null in a process that does not report, such as a child of a bare `clone`.
wire::OpenMpTallies* tallies();

/// Counts something that there was no room to measure.
void count_missed();

/// The program has regions of a kind that is not measured.
void note_teams_or_target();

/// Null if there is no room. `tallies()` must not be null.
wire::PartTally* part_tally(const wire::PartTally::Key& key);
wire::WaitTally* wait_tally(wire::WaitTally::Key key);

inline void add(wire::Counter& counter, uint64_t amount) {
  if (amount != 0)
    counter.fetch_add(amount, std::memory_order_relaxed);
}

}  // namespace strata::agent::openmp
