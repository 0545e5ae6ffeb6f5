// Reads the part of Python's marshal format that pstats files use, as Python 2 or 3 writes it.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "formats/common/bytes.h"

namespace strata::formats {

struct PythonValue {
  enum class Type : uint8_t { none, number, text, tuple, dict };
  Type type = Type::none;
  double number = 0;
  std::string_view text;
  std::vector<uint32_t> items;  ///< indexes of values; a dict's keys and values take turns
  size_t offset = 0;
};

/// Every value of the object at `in`; the object itself is first.
std::vector<PythonValue> unmarshal(Bytes& in);

}  // namespace strata::formats
