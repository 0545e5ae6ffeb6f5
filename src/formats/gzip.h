// Packs gzip data, and unpacks it within limits.
#pragma once

#include <string>
#include <string_view>

#include "base/error.h"

namespace strata {

bool is_gzip(std::string_view bytes);

Result<std::string> gzip(std::string_view content);

/// `name` is for messages.
Result<std::string> gunzip(std::string_view bytes, std::string_view name);

}  // namespace strata
