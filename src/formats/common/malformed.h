// How a reader gives up. The exception never leaves this layer.
#pragma once

#include <fmt/core.h>

#include <string>
#include <utility>

namespace strata::formats {

struct Malformed {
  std::string place;  ///< such as `line 12`; empty until code that knows it fills it in
  std::string cause;
};

template <class... Args>
[[noreturn]] void reject(fmt::format_string<Args...> format, Args&&... args) {
  throw Malformed{{}, fmt::format(format, std::forward<Args>(args)...)};
}

/// Runs `read`, and gives a fault that has no place yet the one that `cursor` has reached.
template <class Cursor, class Read>
void placing_faults(const Cursor& cursor, Read read) {
  try {
    read();
  } catch (Malformed& fault) {
    if (fault.place.empty())
      fault.place = cursor.place();
    throw;
  }
}

}  // namespace strata::formats
