#include "cli/help.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "views/text/style.h"

namespace strata {
namespace {

constexpr size_t help_column = 28;
constexpr size_t widest_help = 100;

CommandFacts facts_of(const CommandEntry& entry) {
  Options options{std::string(entry.name)};
  std::unique_ptr<Command> command = entry.create();
  command->declare(options);
  CommandFacts facts{entry, options.facts(), options.takes_command()};
  std::ranges::stable_partition(facts.options, [](const auto& row) { return row.names.empty(); });
  return facts;
}

/// Lines of the help after its first are a table, and stay as they are.
std::string option_help(const OptionFacts& option, size_t width) {
  const std::string indent(help_column, ' ');
  std::string label = "  " + spelling(option);
  bool fits = label.size() + 2 <= help_column;
  std::vector<std::string> lines = absl::StrSplit(option.help, '\n');
  std::string text = fits ? "" : label + "\n";
  text += wrap(lines.front(), width, fmt::format("{:{}}", fits ? label : "", help_column), indent);
  for (size_t line = 1; line < lines.size(); ++line)
    text += indent + lines[line] + "\n";
  return text;
}

}  // namespace

std::string CommandFacts::arguments() const {
  std::string text = options.empty() ? "" : " [OPTION...]";
  for (const OptionFacts& option : options) {
    if (option.is_required)
      text += " " + (option.names.empty() ? spelling(option)
                                          : option.names.back() + " " + option.placeholder);
    else if (option.names.empty())
      text += " [" + spelling(option) + "]";
  }
  return takes_command ? text + " -- COMMAND [ARGUMENT...]" : text;
}

std::vector<CommandFacts> all_command_facts() {
  std::vector<CommandFacts> all;
  std::ranges::transform(all_commands(), std::back_inserter(all), facts_of);
  std::ranges::sort(all, {}, [](const CommandFacts& facts) {
    return std::pair(facts.entry.group, facts.entry.name);
  });
  return all;
}

std::string spelling(const OptionFacts& option) {
  if (option.names.empty())
    return option.placeholder + (option.repeats ? "..." : "");
  std::string names = absl::StrJoin(option.names, ", ");
  return option.placeholder.empty() ? names : names + " " + option.placeholder;
}

std::string overview_help() {
  constexpr std::array headings = {"Measure", "Read a profile", "In other tools' layouts",
                                   "Set up"};
  std::string text =
      "strata shows where a program's time and memory go, in Python, C, C++ and Fortran at once.\n"
      "\n  strata record -- python3 script.py\n  strata report\n";
  std::optional<CommandGroup> group;
  for (const CommandFacts& facts : all_command_facts()) {
    if (std::exchange(group, facts.entry.group) != facts.entry.group)
      text += fmt::format("\n{}:\n", headings.at(static_cast<size_t>(facts.entry.group)));
    text += fmt::format("  {:<20}{}\n", facts.entry.name, facts.entry.summary);
  }
  return text + "\n'strata COMMAND --help' lists a command's options.\n";
}

std::string command_help(const CommandEntry& entry) {
  CommandFacts facts = facts_of(entry);
  size_t width = std::clamp(style_for(STDOUT_FILENO).width, 2 * help_column, widest_help);
  std::string text =
      fmt::format("{}\n\nUsage: strata {}{}\n\n", entry.summary, entry.name, facts.arguments());
  for (const OptionFacts& option : facts.options)
    text += option_help(option, width);
  text += option_help({.names = {"-h", "--help"}, .help = "Show this help"}, width);
  return text +
         fmt::format("\nExamples:\n{}\n",
                     std::string(absl::StripTrailingAsciiWhitespace(std::string(entry.examples))));
}

}  // namespace strata
