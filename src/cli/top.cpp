// strata top: browses a profile in the terminal.

#include "cli/command.h"
#include "cli/reading.h"
#include "views/terminal/browser.h"

namespace strata {
namespace {

class Top : public Command {
 public:
  void declare(Options& options) override {
    reading_.declare_files(options);
    sources_.declare(options);
    reading_.declare_shared(options);
    reading_.declare_detail(options);
  }

  Result<int> run() override {
    TRY(sources_.check());
    Profile profile = TRY(reading_.load());
    Selection selection = TRY(reading_.select(profile));
    TRY(browse(selection, reading_.files.front(), sources_));
    return 0;
  }

 private:
  Reading reading_;
  SourceOptions sources_;
};

const bool registered = register_command<Top>({
    .name = "top",
    .group = CommandGroup::read,
    .summary = "Browse a profile in the terminal",
    .examples = "  strata top\n"
                "  strata top callgrind.out.4242 --metric D1mr\n",
});

}  // namespace
}  // namespace strata
