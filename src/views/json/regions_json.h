// The part of the report for programs that is about OpenMP.
#pragma once

#include "model/profile.h"
#include "views/json/json.h"

namespace strata {

/// The member `openmp`, if any region was measured.
void write_regions(Json& json, const Profile& profile);

}  // namespace strata
