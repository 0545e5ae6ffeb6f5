#include "binary/outlined.h"

#include <algorithm>

namespace strata {

std::optional<OutlinedSymbol> as_outlined(std::string_view symbol) {
  if (symbol.find("omp_") == symbol.npos || symbol.find(".omp.") != symbol.npos)
    return std::nullopt;  // the second is clang's helper for a reduction
  size_t mark = symbol.npos;
  // GCC's, clang's two, and flang's.
  for (std::string_view text : {"._omp_fn.", ".omp_outlined", ".omp_task_entry.", "..omp_par"})
    mark = std::min(mark, symbol.find(text));
  if (mark == symbol.npos)
    return std::nullopt;
  return OutlinedSymbol{symbol.substr(0, mark),
                        symbol.substr(symbol.find_last_not_of("0123456789") + 1)};
}

}  // namespace strata
