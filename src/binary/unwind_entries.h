// The extent of each function as .eh_frame gives it, which stripping leaves in place.
#pragma once

#include <vector>

#include "binary/address_range.h"
#include "binary/elf_file.h"

namespace strata {

struct UnwindEntry : AddressRange {
  /// A stack frame is already set up at its first instruction, so it is jumped into, not called.
  bool mid_function = false;
};

/// In order of address; empty for a file that is not 64-bit.
std::vector<UnwindEntry> read_unwind_entries(const ElfFile& file);

}  // namespace strata
