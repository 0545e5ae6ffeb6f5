// The section of a report that shows each probe's calls, latencies and values.
#pragma once

#include <string>

#include "views/text/text_view.h"

namespace strata {

/// Empty unless the profile has probes. The busiest `most` probes come first.
std::string probes_section(const TextView& view, size_t most = SIZE_MAX);

}  // namespace strata
