#include "cli/folder.h"

#include <re2/re2.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "analysis/mpi/job_files.h"
#include "analysis/units.h"

namespace strata {
namespace {

namespace fs = std::filesystem;

/// The files of ranks, in their order; or where there are none, every .strata file.
Result<std::vector<std::pair<int32_t, std::string>>> list_folder(const std::string& folder) {
  std::error_code error;
  std::vector<std::pair<int32_t, std::string>> files;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
    if (entry.path().extension() == ".strata")
      files.emplace_back(rank_in_name(entry.path()), entry.path());
  }
  if (error)
    return fail("{}: {}", folder, error.message());
  if (files.empty())
    return fail("{}: it is a directory with no .strata file", folder);
  std::ranges::sort(files);
  if (files.back().first >= 0)
    std::erase_if(files, [](const auto& file) { return file.first < 0; });
  return files;
}

/// A file that does not say which rank it is of is known by its name.
void assume_rank(Profile& profile, int32_t rank) {
  for (ProcessId id : profile.processes.ids()) {
    if (profile.processes[id].rank >= 0)
      return;
  }
  for (ProcessId id : profile.processes.ids())
    profile.processes[id].rank = rank;
}

}  // namespace

int32_t rank_in_name(const std::string& path) {
  static const RE2 pattern(R"((?:^|/)rank-(\d+)\.strata$)", RE2::Latin1);
  int32_t rank = -1;
  return RE2::PartialMatch(path, pattern, &rank) ? rank : -1;
}

Result<std::vector<Profile>> read_folder(
    const std::string& folder, const std::function<Result<Profile>(const std::string&)>& read) {
  std::vector<std::pair<int32_t, std::string>> files = TRY(list_folder(folder));
  std::vector<Profile> profiles;
  std::vector<Error> errors;
  bool shows_progress = files.size() >= 200 && isatty(STDERR_FILENO);
  for (const auto& [rank, path] : files) {
    if (shows_progress)
      fmt::print(stderr, "reading file {} of {}\r", profiles.size() + errors.size() + 1,
                 files.size());
    if (Result<Profile> profile = read(path))
      assume_rank(profiles.emplace_back(std::move(*profile)), rank);
    else
      errors.push_back(profile.error());
  }
  if (shows_progress)
    fmt::print(stderr, "\033[K");
  if (profiles.empty())
    return tl::unexpected(errors.front());
  keep_latest_job(profiles, folder);
  for (size_t index = 0; index < profiles.size() && !errors.empty(); ++index)
    profiles[index].notes.push_back(
        {"unreadable",
         fmt::format("{} could not be read: {}{}", plural(errors.size(), "file"),
                     errors.front().message, errors.size() > 1 ? "; and so on" : "")});
  return profiles;
}

}  // namespace strata
