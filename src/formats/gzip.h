// Unpacks gzip data, within limits.
#pragma once

#include <string>
#include <string_view>

#include "base/error.h"

namespace strata {

bool is_gzip(std::string_view bytes);

/// `name` is for messages.
Result<std::string> gunzip(std::string_view bytes, std::string_view name);

}  // namespace strata
