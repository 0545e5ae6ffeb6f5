// Picks the subcommand and turns its failure into a message and an exit status.
#include <algorithm>
#include <array>
#include <string>

#include "cli/command.h"

namespace strata {
namespace {

void print_help(std::FILE* stream) {
  constexpr std::array headings = {std::pair(CommandGroup::collect, "Measure"),
                                   std::pair(CommandGroup::read, "Read a profile"),
                                   std::pair(CommandGroup::familiar, "In other tools' layouts")};
  std::ranges::sort(all_commands(), {}, &CommandEntry::name);
  fmt::print(stream,
             "strata shows where a program's time goes, in Python, C, C++ and Fortran at once.\n\n"
             "  strata record -- python3 script.py\n  strata report\n");
  for (auto [group, heading] : headings) {
    fmt::print(stream, "\n{}:\n", heading);
    for (const CommandEntry& entry : all_commands()) {
      if (entry.group == group)
        fmt::print(stream, "  {:<20}{}\n", entry.name, entry.summary);
    }
  }
  fmt::print(stream, "\n'strata COMMAND --help' lists a command's options.\n");
}

Result<int> run(const CommandEntry& entry, std::vector<std::string> arguments) {
  std::unique_ptr<Command> command = entry.create();
  Options options(std::string(entry.name), std::string(entry.summary), std::string(entry.examples));
  command->declare(options);
  if (!TRY(options.parse(std::move(arguments))))
    return 0;
  return command->run();
}

int dispatch(std::string_view name, std::vector<std::string> arguments) {
  if (name == "--version") {
    fmt::print("strata {}\n", STRATA_VERSION);
    return 0;
  }
  if (name == "help" && !arguments.empty())
    return dispatch(arguments.front(), {"--help"});
  if (name == "--help" || name == "-h" || name == "help") {
    print_help(stdout);
    return 0;
  }
  auto entry = std::ranges::find(all_commands(), name, &CommandEntry::name);
  if (entry == all_commands().end()) {
    tell(fmt::format("'{}' is not a command; see 'strata --help'", name));
    return 1;
  }
  Result<int> status = run(*entry, std::move(arguments));
  if (status)
    return *status;
  tell(status.error().message);
  return entry->group == CommandGroup::collect ? 125 : 1;
}

}  // namespace
}  // namespace strata

int main(int argc, char** argv) {
  if (argc < 2) {
    strata::print_help(stderr);
    return 1;
  }
  return strata::dispatch(argv[1], {argv + 2, argv + argc});
}
