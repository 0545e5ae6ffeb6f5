// Prepares the files of parallel jobs to be merged.
#pragma once

#include <vector>

#include "model/profile.h"

namespace strata {

/// Gives each job a name of its own, and moves the times of its files onto one axis by their
/// machines' times of day. Launchers reuse names or give none, so files are also of different jobs
/// if their sizes differ, or if one ended before the other began on the same clock. A second copy
/// of a rank's file is left out, with a note.
void line_up_jobs(std::vector<Profile>& files);

/// Keeps the files of the job that began last, and of no job. Notes what was left out of `folder`.
void keep_latest_job(std::vector<Profile>& files, std::string_view folder);

}  // namespace strata
