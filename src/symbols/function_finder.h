// Finds the function around an address without debug information.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "binary/cold_parts.h"
#include "binary/plt.h"
#include "binary/symbol_table.h"

namespace strata {

/// A run of addresses that all belong to one function.
struct CodePiece : AddressRange {
  uint64_t entry = 0;     ///< where the whole function starts
  std::string name;       ///< empty if it has none
  std::string_view file;  ///< only where it tells this function from another of its name
};

class FunctionFinder {
 public:
  /// `complete` tells that `symbols` has private functions too.
  FunctionFinder(const ElfFile& file, SymbolTable& symbols, bool complete)
      : file_(file), symbols_(symbols), complete_(complete), stubs_(file, symbols) {}

  const CodePiece& piece_at(uint64_t address);
  const std::vector<UnwindEntry>& unwind_entries();

 private:
  CodePiece of_symbol(const CodeSymbol& symbol);
  CodePiece of_unwind_entry(const UnwindEntry& entry);
  CodePiece of_gap(uint64_t address);
  CodePiece find_unnamed(uint64_t address);
  std::string vdso_name(const UnwindEntry& entry) const;

  const ElfFile& file_;
  SymbolTable& symbols_;
  bool complete_;
  PltStubs stubs_;
  std::optional<std::vector<UnwindEntry>> entries_;
  std::optional<ColdParts> cold_parts_;
  std::unordered_map<const CodeSymbol*, CodePiece> named_;
  std::map<uint64_t, CodePiece> others_;  ///< by start
};

}  // namespace strata
