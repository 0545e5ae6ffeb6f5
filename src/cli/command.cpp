#include "cli/command.h"

#include <cstdio>

#include "base/printable.h"

namespace strata {

std::vector<CommandEntry>& all_commands() {
  static std::vector<CommandEntry> commands;
  return commands;
}

void tell(std::string_view message) {
  std::fputs(("strata: " + printable(message) + "\n").c_str(), stderr);
}

}  // namespace strata
