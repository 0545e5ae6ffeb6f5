// Recognises the functions that compilers make of the bodies of OpenMP regions and tasks.
#pragma once

#include <optional>
#include <string_view>

namespace strata {

struct OutlinedSymbol {
  /// The symbol of the function that it was in; older clangs leave it out.
  std::string_view parent;
  std::string_view number;  ///< may be empty
};

std::optional<OutlinedSymbol> as_outlined(std::string_view symbol);

}  // namespace strata
