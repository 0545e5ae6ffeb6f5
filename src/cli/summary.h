// The one screen that follows a collecting command.
#pragma once

#include <string>

#include "model/profile.h"

namespace strata {

/// The findings and the costliest functions, fit for standard error. `path` is the saved profile.
std::string summary_of(const Profile& profile, const std::string& path);

}  // namespace strata
