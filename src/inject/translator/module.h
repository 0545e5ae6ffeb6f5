// A mapped ELF file, and where its functions begin.
#pragma once

#include <array>
#include <cstdint>

#include "inject/translator/elf_image.h"

namespace strata::translator {

struct Range {
  uint64_t start = 0;
  uint64_t end = 0;
  bool contains(uint64_t address) const { return address >= start && address < end; }
  bool overlaps(Range other) const { return start < other.end && other.start < end; }
};

struct Module {
  Range code;
  uint64_t bias = 0;
  uint64_t start = 0;   ///< of its ELF header
  uint32_t number = 0;  ///< in the log
  std::array<Range, 4> plts{};
  uint64_t* entries = nullptr;  ///< a bit for each byte of `code`

  /// Finds the functions from the symbols and unwind tables.
  void read(const ElfView& file);
  void discard();

  bool in_plt(uint64_t address) const;
  bool is_function(uint64_t address) const;
  /// The start of the function that holds `address`, or 0.
  uint64_t function_at(uint64_t address) const;
};

}  // namespace strata::translator
