// Runs a program that strata needs, and takes what it prints.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"

namespace strata {

struct ProgramOutput {
  std::string text;
  int wait_status = 0;
};

enum class Complaints : uint8_t { shown, hidden };

/// Waits for the program, which the first word names as for a shell. If it cannot be started, the
/// error is the system's reason alone.
Result<ProgramOutput> run_program(std::vector<std::string> words, std::string_view input,
                                  Complaints complaints);

}  // namespace strata
