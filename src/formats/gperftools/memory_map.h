// The list of mapped files that ends each profile of gperftools.
#pragma once

#include <string_view>

#include "formats/common/binaries.h"

namespace strata::formats {

/// Reads lines as in /proc/PID/maps, or in the short form `START-END: PATH`, and skips others.
AddressSpace read_memory_map(std::string_view text);

}  // namespace strata::formats
