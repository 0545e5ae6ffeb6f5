// The stack frames that Valgrind's heap tools print.
#pragma once

#include <span>
#include <string_view>

#include "model/builder.h"

namespace strata::formats {

/// Reads `0x4005E4: name (file.c:12)` or `0x4005E4: name (in /lib/libc.so.6)`.
LocationId add_valgrind_frame(ProfileBuilder& builder, std::string_view text);

/// Valgrind keeps `depth` frames. A stack of that many that ends short of a thread's first
/// function goes under `[cut]`.
StackId add_valgrind_stack(ProfileBuilder& builder, std::span<const LocationId> innermost_first,
                           size_t depth);

}  // namespace strata::formats
