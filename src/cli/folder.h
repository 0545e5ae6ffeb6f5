// Reads the files that the ranks of a job left in a directory.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "model/profile.h"

namespace strata {

/// The N of a path that ends in `rank-N.strata`, or else -1.
int32_t rank_in_name(const std::string& path);

/// Those of the latest job. A file may be unreadable, as when its rank was killed at once; the
/// others then get a note.
Result<std::vector<Profile>> read_folder(
    const std::string& folder, const std::function<Result<Profile>(const std::string&)>& read);

}  // namespace strata
