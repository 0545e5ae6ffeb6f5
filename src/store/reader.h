// Reads a .strata file, however much of it was written.
#pragma once

#include <string_view>

#include "base/error.h"
#include "model/profile.h"

namespace strata {

bool is_strata_file(std::string_view bytes);

/// A file that was cut off or damaged gives all that precedes the break, and a note that says so;
/// some of its locations may have no frames yet. `name` is for messages.
Result<Profile> read_strata_file(std::string_view bytes, std::string_view name);

}  // namespace strata
