// Finds the function symbol at an address, under the best of its aliases.
#pragma once

#include <string_view>
#include <unordered_map>
#include <vector>

#include "binary/address_range.h"
#include "binary/elf_file.h"

namespace strata {

struct CodeSymbol : AddressRange {
  Symbol symbol;
  /// The position of the nearest symbol that spans this one's start, or -1.
  int32_t outer = -1;
};

class SymbolTable {
 public:
  /// Keeps those of `symbols` that lie in the code of `file`.
  SymbolTable(std::vector<Symbol> symbols, const ElfFile& file);

  const std::vector<CodeSymbol>& all() const { return sized_; }
  const std::vector<CodeSymbol>& labels() const { return labels_; }
  const CodeSymbol* at(uint64_t address) const;
  /// The last symbol without a size, as assembly often has, at or before `address`.
  const CodeSymbol* label_before(uint64_t address) const { return range_before(labels_, address); }
  /// The name of the ifunc that the resolver at `address` chooses for; empty if there is none.
  std::string_view resolved_by(uint64_t address) const;

  /// The function that a piece such as `f.cold` was split from; else `piece` itself.
  const CodeSymbol& whole(const CodeSymbol& piece);
  /// Whether `symbol` is private to its source file, and another file has a function of its name.
  bool has_namesake(const CodeSymbol& symbol);

 private:
  using Namesakes = std::vector<const CodeSymbol*>;
  const Namesakes& namesakes(const CodeSymbol& symbol);

  std::vector<CodeSymbol> sized_;
  std::vector<CodeSymbol> labels_;
  std::unordered_map<uint64_t, std::string_view> resolvers_;
  std::unordered_map<std::string_view, Namesakes> by_name_;
};

}  // namespace strata
