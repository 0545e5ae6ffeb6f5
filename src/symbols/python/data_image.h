// A binary's initialised data as the dynamic linker leaves it, were the binary loaded at 0.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "binary/elf_file.h"

namespace strata {

class DataImage {
 public:
  explicit DataImage(const ElfFile& file);

  /// The aligned word at `address`; 0 outside the data, and `foreign` if another module fills it.
  uint64_t word(uint64_t address) const;
  static constexpr uint64_t foreign = UINT64_MAX - 1;

  /// The dotted name that `address` points to, such as `numpy.ndarray`; empty for anything else.
  std::string_view name_at(uint64_t address) const;
  bool is_code(uint64_t address) const;
  bool is_mapped(uint64_t address) const { return file_.segment_at(address) != nullptr; }

  /// Calls `visit(address, word)` for each word that is not 0.
  template <class Visit>
  void for_each_word(Visit visit) const {
    for (const Block& block : blocks_) {
      for (size_t i = 0; i < block.words.size(); ++i) {
        if (block.words[i] != 0)
          visit(block.address + i * 8, block.words[i]);
      }
    }
  }

 private:
  struct Block {
    uint64_t address;
    std::vector<uint64_t> words;
  };
  const ElfFile& file_;
  std::vector<Block> blocks_;
  std::vector<Section> code_;
};

}  // namespace strata
