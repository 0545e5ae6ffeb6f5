// Turns a path into a profile whose locations all have names.
#pragma once

#include <string>

#include "base/error.h"
#include "model/profile.h"

namespace strata {

/// Reads a file of any supported format; `-` is standard input. `exe` is the program, for formats
/// that hold only addresses, or empty.
Result<Profile> load_profile(const std::string& path, const std::string& exe);

/// The .strata file in the working directory that was written last.
Result<std::string> newest_profile();

}  // namespace strata
