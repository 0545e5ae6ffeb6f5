// Runs a program on the translator's heap tool, which needs no dynamic linker and sees accesses.
#pragma once

#include <string>
#include <vector>

#include "collect/heap/heap.h"

namespace strata {

struct AccessPlan {
  bool counts = false;
  bool checks = false;
  /// The command runs under the agent, and only the static programs that it starts are translated.
  bool stands_by = false;
};

struct TranslatedHeapRun : HeapRun {
  uint64_t faults = 0;
  bool knows_all_faults = true;  ///< nothing went unchecked
};

/// Whether the program itself must be translated. Fails if nothing can profile its heap.
Result<bool> needs_translator(const std::string& program, AccessPlan plan);

Result<Launched<TranslatedHeapRun>> profile_translated_heap(const std::string& program,
                                                            const std::vector<std::string>& command,
                                                            AccessPlan plan, ProfileWriter& writer);

}  // namespace strata
