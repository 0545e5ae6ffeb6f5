// Finds and reads the profiles in a directory, such as those that the ranks of a job left.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "model/profile.h"

namespace strata {

/// The paths of its .strata files, sorted. There is at least one.
Result<std::vector<std::string>> profiles_in(const std::string& folder);

/// The names of those in the working directory, the one that was written last first.
std::vector<std::string> newest_profiles();

/// Whether a path is named as `strata record` names one rank's file.
bool is_rank_file(const std::string& path);

/// Those of the latest job. A file may be unreadable, as when its rank was killed at once; the
/// others then get a note.
Result<std::vector<Profile>> read_folder(
    const std::string& folder, const std::function<Result<Profile>(const std::string&)>& read);

}  // namespace strata
