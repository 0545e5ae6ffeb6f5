// The names of the running kernel's functions.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "binary/kallsyms.h"

namespace strata {

class RunningKernel {
 public:
  /// Reads /proc/kallsyms.
  RunningKernel();
  RunningKernel(const RunningKernel&) = delete;

  /// True if the kernel hides its addresses from this user.
  bool is_hidden() const { return symbols_.empty(); }
  /// The function that holds `address`, or null.
  const KernelSymbol* function_at(uint64_t address) const;

 private:
  std::string text_;
  std::vector<KernelSymbol> symbols_;
};

}  // namespace strata
