// Follows a method's wrapper to the function that it ends by jumping to.
#pragma once

#include <set>
#include <vector>

#include "binary/symbol_table.h"
#include "binary/unwind_entries.h"

namespace strata {

struct TailCall {
  uint64_t wrapper = 0;
  uint64_t body = 0;
};

/// After a tail call the wrapper is off the stack, so only its body can bear the method's name. A
/// body must have no other use: at most one other caller, which is the C API's form of the same
/// operation, as PyList_Sort is of `list.sort`. Argument Clinic's `_impl` functions always count.
std::vector<TailCall> find_method_bodies(const ElfFile& file, const SymbolTable& symbols,
                                         const std::vector<UnwindEntry>& functions,
                                         const std::set<uint64_t>& wrappers);

}  // namespace strata
