// The sections of a report that compare the ranks of a parallel job.
#pragma once

#include <string>

#include "views/text/text_view.h"

namespace strata {

/// Waiting, its causes and the MPI calls, each under a title. Empty without an MPI job.
std::string job_sections(const TextView& view);

/// The least, mean and most self cost of each function, under a title. Empty without ranks.
std::string spread_section(const TextView& view);

/// Two tables for a summary of the view's job: the first rows of its MPI calls and its functions.
std::vector<std::string> job_in_brief(const TextView& view);

/// A row for each rank of the view's job.
std::string rank_table(const TextView& view);

}  // namespace strata
