// The page's tables of OpenMP regions and of the waiting within them.
#pragma once

#include "views/page/json_text.h"
#include "views/page/numbering.h"

namespace strata::page {

/// A list of sheets; empty if no region was measured.
Json regions_json(const Profile& profile, Numberings& numbers);

}  // namespace strata::page
