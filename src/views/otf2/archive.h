// Writes a profile's time line as an OTF2 archive.
#pragma once

#include <string>

#include "views/exports/exporters.h"

namespace strata::otf2 {

/// Writes `NAME.otf2`, `NAME.def` and `NAME/` into `folder`, which has none of them.
Result<> write_archive(const Selection& selection, const std::string& folder,
                       const std::string& name, ExportOutput& output);

}  // namespace strata::otf2
