#include "binary/kallsyms.h"

#include <algorithm>
#include <charconv>

namespace strata {

/// A line is `ADDRESS TYPE NAME`, and then a tab and `[MODULE]` if it is in one.
std::vector<KernelSymbol> read_kallsyms(std::string_view text) {
  std::vector<KernelSymbol> symbols;
  for (size_t start = 0, end = 0; (end = text.find('\n', start)) != text.npos; start = end + 1) {
    std::string_view line = text.substr(start, end - start);
    KernelSymbol symbol;
    std::string_view rest(std::from_chars(line.begin(), line.end(), symbol.address, 16).ptr,
                          line.end());
    if (symbol.address == 0 || rest.size() <= 3 ||
        std::string_view("tTwW").find(rest[1]) == line.npos)
      continue;
    symbol.name = rest.substr(3);
    if (size_t tab = symbol.name.find("\t["); tab != line.npos) {
      symbol.module = symbol.name.substr(tab + 2, symbol.name.size() - tab - 3);
      symbol.name = symbol.name.substr(0, tab);
    }
    symbols.push_back(symbol);
  }
  std::ranges::stable_sort(symbols, {}, &KernelSymbol::address);
  return symbols;
}

const KernelSymbol* kernel_symbol_at(const std::vector<KernelSymbol>& symbols, uint64_t address) {
  constexpr uint64_t longest_function = 1 << 17;
  auto next = std::ranges::upper_bound(symbols, address, {}, &KernelSymbol::address);
  bool within = next != symbols.begin() && address - next[-1].address < longest_function;
  return within ? &next[-1] : nullptr;
}

}  // namespace strata
