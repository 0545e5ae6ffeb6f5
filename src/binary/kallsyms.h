// Reads a kernel's list of symbols, as /proc/kallsyms prints it.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace strata {

struct KernelSymbol {
  uint64_t address = 0;
  std::string_view name;
  std::string_view module;  ///< empty for the kernel itself
};

/// The symbols of code, in order of address; none if the kernel hid their addresses.
std::vector<KernelSymbol> read_kallsyms(std::string_view text);

/// The one of `symbols` that holds `address`, or null.
const KernelSymbol* kernel_symbol_at(const std::vector<KernelSymbol>& symbols, uint64_t address);

}  // namespace strata
