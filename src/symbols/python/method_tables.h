// Finds each PyMethodDef in a binary's data, and the type or module that owns it.
#pragma once

#include <string_view>
#include <vector>

#include "symbols/python/data_image.h"

namespace strata {

struct MethodDefinition {
  uint64_t address = 0;  ///< of the PyMethodDef
  uint64_t function = 0;
  std::string_view name;
  std::string_view owner;  ///< empty if the table is attached at run time
};

/// In order of address. A definition comes once for each owner of its table.
std::vector<MethodDefinition> find_method_definitions(const DataImage& image);

}  // namespace strata
