// Each rank's time in MPI, at the finest grain that a page can carry.
#pragma once

#include "analysis/mpi/job.h"
#include "views/page/json_text.h"

namespace strata::page {

Json stretches_json(const Job& job);

}  // namespace strata::page
