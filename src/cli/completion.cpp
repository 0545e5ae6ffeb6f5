// strata completion: scripts that complete commands, options and their values in bash and zsh.

#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>

#include "cli/help.h"
#include "views/exports/exporters.h"

namespace strata {
namespace {

/// The words that may be the option's value, joined by spaces; empty if they are not known.
std::string words_for(const OptionFacts& option) {
  if (option.placeholder != "FORMAT")
    return absl::StrJoin(option.choices, " ");
  return absl::StrJoin(all_exporters(), " ",
                       [](std::string* text, const Exporter& each) { *text += each.name; });
}

/// In the script, `choose` offers words. Where nothing is offered, bash offers files.
std::string bash_case(const CommandFacts& command) {
  std::string values;
  std::string names = "--help";
  std::string positional = command.takes_command ? "program" : ":";
  for (const OptionFacts& option : command.options) {
    std::string offer = fmt::format("choose '{}'", words_for(option));
    if (option.names.empty()) {
      positional = option.choices.empty() ? positional : offer;
      continue;
    }
    names += " " + absl::StrJoin(option.names, " ");
    if (!option.placeholder.empty())
      values += fmt::format("    {}) _strata_{} ;;\n", absl::StrJoin(option.names, "|"), offer);
  }
  return fmt::format(
      "  {})\n    case $previous in\n{}"
      "    *) if [[ $word == -* ]]; then _strata_choose '{}'; else {}{}; fi ;;\n    esac ;;\n",
      command.entry.name, values, names, positional == ":" ? "" : "_strata_", positional);
}

std::string bash_script(const std::vector<CommandFacts>& commands) {
  std::string names;
  std::string cases;
  for (const CommandFacts& command : commands) {
    names += fmt::format("{} ", command.entry.name);
    cases += bash_case(command);
  }
  return fmt::format(R"script(# Completion for strata in bash.
_strata_choose() {{ mapfile -t COMPREPLY < <(compgen -W "$1" -- "$word"); }}
_strata_program() {{ [[ $word == */* ]] || mapfile -t COMPREPLY < <(compgen -c -- "$word"); }}
_strata() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} previous=${{COMP_WORDS[COMP_CWORD - 1]}} index
  COMPREPLY=()
  if ((COMP_CWORD == 1)); then
    _strata_choose '{}--help --version'
    return
  fi
  for ((index = 2; index < COMP_CWORD; index++)); do
    [[ ${{COMP_WORDS[index]}} == -- ]] || continue
    [[ $previous != -- ]] || _strata_program
    return
  done
  [[ $previous != = ]] || previous=${{COMP_WORDS[COMP_CWORD - 2]}}
  [[ $word != = ]] || word=
  case ${{COMP_WORDS[1]}} in
{}  esac
}}
complete -o default -F _strata strata
)script",
                     names, cases);
}

/// The first line of `text`, fit to stand within single quotes in a specification of zsh's.
std::string zsh_text(std::string_view text) {
  return absl::StrReplaceAll(std::string(text.substr(0, text.find('\n'))),
                             {{"'", "'\\''"}, {"[", "\\["}, {"]", "\\]"}, {":", "\\:"}});
}

std::string zsh_value(const OptionFacts& option) {
  std::string action = " ";
  if (std::string words = words_for(option); !words.empty())
    action = "(" + words + ")";
  else if (option.placeholder == "PID")
    action = "_pids";
  else if (option.names.empty() || option.placeholder.find("FILE") != std::string::npos ||
           option.placeholder == "PATH")
    action = "_files";
  return fmt::format(":{}:{}", zsh_text(option.placeholder), action);
}

std::string zsh_case(const CommandFacts& command) {
  std::string text = fmt::format("{}) _arguments -S '--help[Show help]'", command.entry.name);
  for (const OptionFacts& option : command.options) {
    const char* repeats = option.repeats ? "*" : "";
    bool is_flag = option.placeholder.empty();
    if (option.names.empty())
      text += fmt::format(" \\\n  '{}{}'", repeats, zsh_value(option));
    for (const std::string& name : option.names) {
      text += fmt::format(" \\\n  '{}{}{}[{}]{}'", repeats, name,
                          !is_flag && name.starts_with("--") ? "=" : "", zsh_text(option.help),
                          is_flag ? "" : zsh_value(option));
    }
  }
  return text + (command.takes_command ? " \\\n  '*::command:_normal' ;;\n" : " ;;\n");
}

std::string zsh_script(const std::vector<CommandFacts>& commands) {
  std::string names;
  std::string cases;
  for (const CommandFacts& command : commands) {
    names += fmt::format("    '{}:{}'\n", command.entry.name, zsh_text(command.entry.summary));
    cases += zsh_case(command);
  }
  return fmt::format(R"script(#compdef strata
if ((CURRENT == 2)); then
  local -a known=(
{}  )
  _describe command known
  return
fi
shift words
((CURRENT--))
case $words[1] in
{}esac
)script",
                     names, cases);
}

class Completion final : public Command {
 public:
  void declare(Options& options) override {
    options.choice("shell", shell_, {"bash", "zsh"}, "The shell");
    options.required();
  }

  Result<int> run() override {
    TRY(print((shell_ == "bash" ? bash_script : zsh_script)(all_command_facts())));
    return 0;
  }

 private:
  std::string shell_;
};

const bool registered = register_command<Completion>(
    {"completion", CommandGroup::setup, "Print the script that completes strata's command lines",
     "  source <(strata completion bash)\n"
     "  strata completion zsh > ~/.zfunc/_strata      in a folder of fpath"});

}  // namespace
}  // namespace strata
