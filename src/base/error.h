// Failures as values: what failed, why, and what to do about it.
#pragma once

#include <fmt/core.h>

#include <string>
#include <tl/expected.hpp>
#include <utility>

namespace strata {

/// One line for the user, without the leading "strata: ".
struct Error {
  std::string message;
};

template <class T = void>
using Result = tl::expected<T, Error>;

template <class... Args>
tl::unexpected<Error> fail(fmt::format_string<Args...> format, Args&&... args) {
  return tl::unexpected<Error>(Error{fmt::format(format, std::forward<Args>(args)...)});
}

/// The system's words for an `errno` value.
std::string system_message(int code);

template <class T>
T unwrap(Result<T>&& result) {
  return std::move(*result);
}
inline void unwrap(Result<>&& /*result*/) {}

}  // namespace strata

/// The value of a `Result`; on failure, returns its error from the enclosing function.
#define TRY(...)                                            \
  ({                                                        \
    auto try_result = (__VA_ARGS__);                        \
    if (!try_result)                                        \
      return tl::unexpected(std::move(try_result.error())); \
    ::strata::unwrap(std::move(try_result));                \
  })
