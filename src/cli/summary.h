// The one screen that follows a collecting command.
#pragma once

#include <string>

#include "model/profile.h"

namespace strata {

/// Prints the findings and the costliest functions on standard error. `path` is the saved profile.
void print_summary(const Profile& profile, const std::string& path);

}  // namespace strata
