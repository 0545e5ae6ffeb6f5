// Declares and parses one command's options. It keeps CLI11, which is slow to compile, in one file.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/error.h"

namespace strata {

/// `names` is a list such as `-o,--output`, or a bare word for a positional argument.
class Options {
 public:
  Options(const std::string& command, const std::string& summary, const std::string& examples);
  ~Options();

  /// Also takes a value, as in `--dump-instr=yes`. A name after `!` turns the flag off.
  void flag(const std::string& names, bool& target, const std::string& help);

  /// `T` is `std::string`, `double`, `int64_t`, an optional of these, or a vector of strings for
  /// an option that may be repeated or a positional argument that takes the rest.
  template <class T>
  void value(const std::string& names, T& target, const std::string& placeholder,
             const std::string& help);

  void choice(const std::string& names, std::string& target,
              const std::vector<std::string>& choices, const std::string& help);

  /// Makes the option that was declared last compulsory.
  void required();
  /// Leaves the option that was declared last out of the help.
  void hidden();

  /// Everything after `--`, or from the first word that is no option, exactly as given.
  void trailing_command(std::vector<std::string>& target);

  /// False if the arguments only asked for help, which has been printed.
  Result<bool> parse(std::vector<std::string> arguments);

 private:
  struct Parser;
  std::unique_ptr<Parser> parser_;
};

}  // namespace strata
