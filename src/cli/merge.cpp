// strata merge: one profile from many.
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>

#include "cli/command.h"
#include "cli/reading.h"
#include "store/writer.h"

namespace strata {
namespace {

/// Keeps the old file until the new one is whole, as the disk may fill.
Result<> replace_profile(const Profile& profile, const std::string& path) {
  std::error_code error;
  std::filesystem::path target = std::filesystem::canonical(path, error);
  std::string draft = fmt::format("{}.{}.part", target.string(), getpid());
  Result<> written = write_profile(profile, draft);
  if (written)
    std::filesystem::permissions(draft, std::filesystem::status(target, error).permissions(),
                                 error);
  if (written && std::rename(draft.c_str(), target.c_str()) != 0)
    written = fail("cannot replace {}: {}", path, system_message(errno));
  std::remove(draft.c_str());
  return written;
}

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
    Profile profile = TRY(reading_.load());
    TRY(reading_.has_file(output_) ? replace_profile(profile, output_)
                                   : write_profile(profile, output_));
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
