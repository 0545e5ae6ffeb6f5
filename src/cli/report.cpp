// strata report: findings and tables.
#include "cli/command.h"
#include "cli/reading.h"
#include "views/json/report_json.h"

namespace strata {
namespace {

class Report : public Command {
 public:
  void declare(Options& options) override {
    reading_.declare_files(options);
    options.flag("--json", json_, "Every function, for programs");
    reading_.declare_shared(options);
    reading_.declare_detail(options);
  }

  Result<int> run() override {
    Profile profile = TRY(reading_.load());
    TRY(print(report_json(TRY(reading_.select(profile)))));
    return 0;
  }

 private:
  Reading reading_;
  bool json_ = false;
};

const bool registered =
    register_command<Report>({"report", CommandGroup::read, "Findings and the flat profile"});

}  // namespace
}  // namespace strata
