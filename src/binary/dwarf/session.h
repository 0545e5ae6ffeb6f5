// Opens a file's DWARF with libdw, decompressing no more than names and lines need.
#pragma once

#include <elfutils/libdw.h>

#include <memory>
#include <vector>

#include "binary/elf_file.h"

namespace strata::dwarf {

class Session {
 public:
  explicit Session(const ElfFile& file);

  /// Null if the debug information cannot be read.
  Dwarf* get() const { return dwarf_.get(); }

 private:
  void expand(Elf* elf, Elf_Scn* section, GElf_Shdr& header);

  std::vector<std::unique_ptr<char[]>> expanded_;
  std::unique_ptr<Dwarf, decltype(&dwarf_end)> dwarf_{nullptr, dwarf_end};
};

}  // namespace strata::dwarf
