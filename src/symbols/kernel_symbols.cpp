#include "symbols/kernel_symbols.h"

#include "base/file.h"

namespace strata {

RunningKernel::RunningKernel()
    : text_(read_file("/proc/kallsyms").value_or("")), symbols_(read_kallsyms(text_)) {
  // The compiler's parts and copies of a function, such as `f.cold` and `f.isra.0`, count as it.
  for (KernelSymbol& symbol : symbols_)
    symbol.name = symbol.name.substr(0, symbol.name.find('.', 1));
}

const KernelSymbol* RunningKernel::function_at(uint64_t address) const {
  return kernel_symbol_at(symbols_, address);
}

}  // namespace strata
