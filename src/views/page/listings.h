// The source and instructions of the functions that matter most.
#pragma once

#include "views/page/json_text.h"
#include "views/page/numbering.h"
#include "views/page/page.h"

namespace strata::page {

/// `Facts.sources` and `Bulk.listings` of web/src/data.ts.
struct Listings {
  Json sources;
  Json listings;
};

/// Lists functions by falling `weights` until the page has as much code as it should carry, and
/// numbers their locations.
Listings list_functions(const Profile& profile, const Table<FunctionId, double>& weights,
                        const PageOptions& options, Numberings& numbers);

}  // namespace strata::page
