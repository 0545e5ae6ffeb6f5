// Names the kernel addresses of a perf.data file, where the recorded kernel's symbols are at hand.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "binary/kallsyms.h"

namespace strata::formats {

/// The recorded kernel's build id, if known, and where one of its symbols was.
struct KernelIdentity {
  std::string build_id;
  std::string anchor = "_text";
  uint64_t anchor_address = 0;
};

class KernelSymbols {
 public:
  /// Takes the running kernel's symbols if it is the same, and else the copy that perf kept.
  explicit KernelSymbols(const KernelIdentity& identity);
  KernelSymbols(const KernelSymbols&) = delete;

  /// Empty if unknown.
  std::string_view name_at(uint64_t address) const;

 private:
  bool load(const std::string& path, const KernelIdentity& identity);

  std::string text_;
  std::vector<KernelSymbol> symbols_;
};

}  // namespace strata::formats
