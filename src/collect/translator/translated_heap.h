// Runs a program on the translator's heap tool, which needs no dynamic linker and can see each
// access.
#pragma once

#include <string>
#include <vector>

#include "collect/heap/heap.h"

namespace strata {

struct AccessPlan {
  bool counts = false;
  bool checks = false;
};

struct TranslatedHeapRun : HeapRun {
  uint64_t faults = 0;
  bool knows_all_faults = true;  ///< nothing went unchecked
};

/// Whether the program's heap needs the translator. Fails if nothing can profile it.
Result<bool> needs_translator(const std::string& program, AccessPlan plan);

Result<Launched<TranslatedHeapRun>> profile_translated_heap(const std::string& program,
                                                            const std::vector<std::string>& command,
                                                            AccessPlan plan, ProfileWriter& writer);

}  // namespace strata
