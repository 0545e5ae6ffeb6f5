// The parts of the report for programs that compare the ranks of a parallel job.
#pragma once

#include "analysis/mpi/job.h"
#include "views/json/json.h"

namespace strata {

/// The member `mpi`.
void write_job(Json& json, const Job& job);

void write_spread(Json& json, const char* key, const Spread& spread);

}  // namespace strata
