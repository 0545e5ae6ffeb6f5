// strata doctor: what can this machine measure, and how to get the rest?
#include "collect/doctor/doctor.h"

#include <unistd.h>

#include <algorithm>
#include <array>

#include "base/printable.h"
#include "cli/command.h"
#include "views/text/style.h"

namespace strata {
namespace {

std::string lines_for(const Diagnosis& found, size_t subject_width, const TextStyle& style) {
  constexpr std::array verdicts = {"yes", "partly", "no"};
  std::string start = fmt::format("{:<{}}  {:<6}  ", found.subject, subject_width,
                                  verdicts.at(static_cast<size_t>(found.verdict)));
  if (found.detail.empty())
    return start.substr(0, start.find_last_not_of(' ') + 1) + "\n";
  std::string indent(start.size(), ' ');
  std::string text = wrap(printable(found.detail), style.width, start, indent);
  if (!found.remedy.empty())
    text += style.bold(wrap(fmt::format("Remedy: {}", found.remedy), style.width, indent, indent));
  return text;
}

class Doctor final : public Command {
 public:
  void declare(Options& /*options*/) override {}

  Result<int> run() override {
    std::vector<Diagnosis> diagnoses = diagnose();
    size_t subject_width = 0;
    for (const Diagnosis& found : diagnoses)
      subject_width = std::max(subject_width, found.subject.size());
    for (const Diagnosis& found : diagnoses)
      TRY(print(lines_for(found, subject_width, style_for(STDOUT_FILENO))));
    return 0;
  }
};

const bool registered = register_command<Doctor>(
    {"doctor", CommandGroup::collect, "What can this machine measure, and how to get the rest?",
     "  strata doctor\n"});

}  // namespace
}  // namespace strata
