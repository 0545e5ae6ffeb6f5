// Joins the rarely run part of a stripped function to the rest, by the jumps between them.
#pragma once

#include <optional>
#include <vector>

#include "binary/elf_file.h"
#include "binary/unwind_entries.h"

namespace strata {

class ColdParts {
 public:
  ColdParts(const ElfFile& file, const std::vector<UnwindEntry>& entries)
      : file_(file), entries_(entries) {}

  /// The function that `part` was split from; null if it is whole or the jumps do not tell.
  const UnwindEntry* owner(const UnwindEntry& part);

 private:
  struct FarJump {
    const UnwindEntry* from;
    size_t end;  ///< of the instruction, within `from`
    const UnwindEntry* into;
    uint64_t to;
  };

  template <class Wanted>
  void scan(const UnwindEntry& entry, Wanted wanted, std::vector<FarJump>& jumps) const;
  bool is_instruction(const FarJump& jump) const;
  bool jumps_into(const UnwindEntry& from, const UnwindEntry& into) const;
  const UnwindEntry* returns_to(const UnwindEntry& part) const;
  const UnwindEntry* entered_from(const UnwindEntry& part);

  const ElfFile& file_;
  const std::vector<UnwindEntry>& entries_;
  /// Every likely jump into a `mid_function` entry, in order of that entry.
  std::optional<std::vector<FarJump>> inbound_;
};

}  // namespace strata
