// Reads the files of other profilers, recognised by their content.
#pragma once

#include <string>
#include <string_view>

#include "base/error.h"
#include "model/profile.h"

namespace strata {

/// Locations that the file gives only as addresses are left without frames. `name` is for
/// messages; `exe` is the profiled program, or empty.
Result<Profile> import_profile(std::string_view bytes, std::string_view name,
                               const std::string& exe);

}  // namespace strata
