// strata merge: one profile from many.
#include "cli/command.h"
#include "cli/reading.h"
#include "store/writer.h"

namespace strata {
namespace {

class Merge : public Command {
 public:
  void declare(Options& options) override {
    options.value("files", reading_.files, "FILE", "Profiles of any format");
    options.required();
    options.value("-o,--output", output_, "FILE", "The .strata file to write");
    options.required();
    reading_.declare_shared(options);
  }

  Result<int> run() override {
    TRY(write_profile(TRY(reading_.load()), output_));
    return 0;
  }

 private:
  Reading reading_;
  std::string output_;
};

const bool registered =
    register_command<Merge>({"merge", CommandGroup::read, "Make one profile from many",
                             "  strata merge run1.strata run2.strata -o both.strata\n"
                             "  strata merge gmon.* --exe ./program -o all.strata"});

}  // namespace
}  // namespace strata
