#include "cli/command.h"

#include <unistd.h>

#include <cstdio>

#include "base/file.h"
#include "base/printable.h"

namespace strata {

std::vector<CommandEntry>& all_commands() {
  static std::vector<CommandEntry> commands;
  return commands;
}

Result<> print(std::string_view text) { return write_all(STDOUT_FILENO, "standard output", text); }

void tell(std::string_view message) {
  std::fputs(("strata: " + printable(message) + "\n").c_str(), stderr);
}

}  // namespace strata
