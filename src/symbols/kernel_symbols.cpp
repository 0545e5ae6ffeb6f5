#include "symbols/kernel_symbols.h"

#include <algorithm>
#include <charconv>

#include "base/file.h"

namespace strata {

/// A line is `ADDRESS TYPE NAME`, and then a tab and `[MODULE]` if it is in one.
RunningKernel::RunningKernel() : text_(read_file("/proc/kallsyms").value_or("")) {
  constexpr size_t type_column = 17;
  constexpr size_t name_column = 19;
  std::string_view text = text_;
  for (size_t start = 0, end = 0; (end = text.find('\n', start)) != text.npos; start = end + 1) {
    std::string_view line = text.substr(start, end - start);
    KernelSymbol symbol;
    std::from_chars(line.begin(), line.end(), symbol.address, 16);
    if (symbol.address == 0 || line.size() <= name_column ||
        std::string_view("tTwW").find(line[type_column]) == line.npos)
      continue;
    symbol.name = line.substr(name_column);
    if (size_t tab = symbol.name.find("\t["); tab != line.npos) {
      symbol.module = symbol.name.substr(tab + 2, symbol.name.size() - tab - 3);
      symbol.name = symbol.name.substr(0, tab);
    }
    // The compiler's parts and copies of a function, such as `f.cold` and `f.isra.0`, count as it.
    symbol.name = symbol.name.substr(0, symbol.name.find('.', 1));
    symbols_.push_back(symbol);
  }
  std::ranges::stable_sort(symbols_, {}, &KernelSymbol::address);
}

const KernelSymbol* RunningKernel::function_at(uint64_t address) const {
  constexpr uint64_t longest_function = 1 << 17;
  auto next = std::ranges::upper_bound(symbols_, address, {}, &KernelSymbol::address);
  bool within = next != symbols_.begin() && address - next[-1].address < longest_function;
  return within ? &next[-1] : nullptr;
}

}  // namespace strata
