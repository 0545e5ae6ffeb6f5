// What the commands say of themselves, for help, the manual and completion.
#pragma once

#include <string>
#include <vector>

#include "cli/command.h"

namespace strata {

struct CommandFacts {
  CommandEntry entry;
  std::vector<OptionFacts> options;
  bool takes_command = false;

  /// What follows `strata NAME` in its line of usage.
  std::string arguments() const;
};

/// In the order of help: by group, and then by name.
std::vector<CommandFacts> all_command_facts();

/// Such as `-o, --output FILE`.
std::string spelling(const OptionFacts& option);

std::string overview_help();
std::string command_help(const CommandEntry& entry);

}  // namespace strata
