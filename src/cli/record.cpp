// strata record: where does the time go?
#include "cli/collecting.h"
#include "cli/command.h"
#include "collect/agent/engine.h"

namespace strata {
namespace {

constexpr int64_t highest_frequency = 20'000;

class Record final : public Command, Collecting {
 public:
  void declare(Options& options) override {
    declare_shared(options);
    options.value("-F,--frequency,--freq", plan_.frequency, "HZ",
                  "Samples for each second of CPU time; 1000 by default");
    options.value("--duration", plan_.duration, "SECONDS",
                  "Stop recording after this long, and let the program run on");
    options.choice("--engine", engine_, {"auto", "agent"}, "How samples are taken");
    options.flag("-g", wants_stacks_, "As in perf; strata always records whole stacks");
    options.value("--call-graph", perf_walker_, "MODE", "As in perf (dwarf, fp); likewise");
  }

  Result<int> run() override {
    if (plan_.frequency < 1 || plan_.frequency > highest_frequency)
      return fail("-F must be from 1 to {}, not {}", highest_frequency, plan_.frequency);
    if (plan_.duration && !(*plan_.duration > 0))
      return fail("--duration must be more than 0 seconds");
    std::string walker = perf_walker_.substr(0, perf_walker_.find(','));
    if (walker != "dwarf" && walker != "fp" && walker != "lbr")
      return fail("--call-graph takes dwarf or fp, not '{}'", perf_walker_);
    return run_collection();
  }

 private:
  Result<> check_program(const std::string& program) override {
    return check_agent_can_enter(program);
  }

  Result<Outcome> collect(const Collection& collection) override {
    return record_with_agent(collection.program, collection.command, plan_, collection.writer);
  }

  SamplingPlan plan_;
  std::string engine_ = "auto";
  bool wants_stacks_ = true;
  std::string perf_walker_ = "dwarf";
};

const bool registered =
    register_command<Record>({"record", CommandGroup::collect, "Where does the time go?",
                              "  strata record -- python3 script.py\n"
                              "  strata record -o build.strata -- make -j4\n"});

}  // namespace
}  // namespace strata
