// strata manual: the man page, made from what each command says of itself.

#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include "cli/help.h"

namespace strata {
namespace {

constexpr const char* opening = R"(.SH NAME
strata \- profile time and memory, with Python, native and kernel frames in one stack
.SH SYNOPSIS
.nf
\fBstrata\fR \fBrecord\fR|\fBcount\fR|\fBheap\fR [\fIOPTION\fR...] \fB\-\-\fR \fICOMMAND\fR [\fIARGUMENT\fR...]
\fBstrata\fR \fBreport\fR|\fBview\fR|\fBtop\fR [\fIOPTION\fR...] [\fIFILE\fR...]
\fBstrata\fR \fB\-\-help\fR|\fB\-\-version\fR
.fi
.SH DESCRIPTION
strata measures a program as it is, with no rebuild, and follows its threads and child processes.
The program's input, output and exit status pass through untouched.
When it ends, strata saves a profile and prints a summary on standard error.
.PP
The commands that read a profile also take the files of gprof, callgrind, perf, cProfile, pprof
and others, recognised by their content.
With no file they take the newest \fB.strata\fR file in the working directory.
.SH COMMANDS
)";

constexpr const char* closing = R"(.SH EXIT STATUS
A command that runs a program exits as the program did, or dies of the same signal. Otherwise:
.TP
.B 1
A command that reads a profile failed.
.TP
.B 3
A check such as \fB\-\-fail\-above\fR or \fB\-\-fail\-on\-leak\fR did not pass.
.TP
.B 125
A command that measures failed.
.TP
.BR 126 ", " 127
The program cannot be run, or was not found.
.SH ENVIRONMENT
.TP
.B NO_COLOR
Turns colour off.
.TP
.B COLUMNS
The width of a report that does not go to a terminal.
.TP
.B BROWSER
What \fBstrata view\fR opens the page with, in place of xdg\-open.
.TP
.B STRATA_DEBUG_DIRS
More folders of debug files, separated by colons.
.TP
.B HEAPPROFILE
Makes \fBstrata heap\fR write numbered snapshots with this prefix, as gperftools does.
.SH SEE ALSO
The pages in \fIshare/doc/strata\fR, beside the folder that holds the program, have each command's
method and limits.
)";

/// The leading escape keeps a line from being taken for a request.
std::string line_of(const std::string& text) {
  return "\\&" + absl::StrReplaceAll(text, {{"\\", "\\e"}, {"-", "\\-"}, {"'", "\\(aq"}}) + "\n";
}

std::string verbatim(const std::string& text) {
  std::string lines;
  for (absl::string_view line : absl::StrSplit(text, '\n', absl::SkipWhitespace()))
    lines += line_of(std::string(line));
  return lines.empty() ? "" : ".nf\n" + lines + ".fi\n";
}

std::string section_for(const CommandFacts& command) {
  std::string text = ".SS " +
                     line_of(fmt::format("strata {}{}", command.entry.name, command.arguments())) +
                     line_of(std::string(command.entry.summary));
  for (const OptionFacts& option : command.options) {
    std::pair<std::string, std::string> help =
        absl::StrSplit(option.help, absl::MaxSplits('\n', 1));
    text += ".TP\n.B " + line_of(spelling(option)) + line_of(help.first) + verbatim(help.second);
  }
  return text + ".PP\nExamples:\n" + verbatim(std::string(command.entry.examples));
}

class Manual final : public Command {
 public:
  void declare(Options& /*options*/) override {}

  Result<int> run() override {
    std::string text =
        fmt::format(".TH STRATA 1 \"\" \"strata {}\" \"User Commands\"\n.ad l\n.nh\n{}",
                    STRATA_VERSION, opening);
    for (const CommandFacts& command : all_command_facts())
      text += section_for(command);
    TRY(print(text + closing));
    return 0;
  }
};

const bool registered = register_command<Manual>(
    {"manual", CommandGroup::setup, "Print the man page", "  strata manual | man -l -"});

}  // namespace
}  // namespace strata
