// Makes text from a profile or a target safe to show.
#pragma once

#include <string>
#include <string_view>

namespace strata {

/// Valid UTF-8 on one line that no terminal obeys: control characters, direction overrides and
/// stray bytes are spelled out as `\xNN`.
std::string printable(std::string_view text);

}  // namespace strata
