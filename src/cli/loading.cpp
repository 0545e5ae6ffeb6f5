#include "cli/loading.h"

#include <re2/re2.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "analysis/merge.h"
#include "analysis/mpi/job_files.h"
#include "analysis/units.h"
#include "base/file.h"
#include "binary/demangle.h"
#include "formats/common/limits.h"
#include "formats/formats.h"
#include "formats/gzip.h"
#include "model/builder.h"
#include "store/reader.h"
#include "symbols/symbolizer.h"

namespace strata {
namespace {

namespace fs = std::filesystem;

struct Content {
  Mapping mapped;
  std::string held;
  time_t written = 0;  ///< 0 if unknown

  std::string_view bytes() const { return mapped.start() ? mapped.bytes() : held; }
};

Result<Content> read_content(const std::string& path, std::string_view name) {
  namespace limits = formats::limits;
  Content content;
  struct stat status {};
  if (path == "-") {
    content.held = TRY(read_all(STDIN_FILENO, name, limits::held_bytes));
  } else if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) {
    content.held = TRY(read_file(path, limits::held_bytes));
  } else if (static_cast<size_t>(status.st_size) > limits::file_bytes) {
    return fail("{}: it is larger than the limit of {} GiB", name, limits::file_bytes >> 30);
  } else {
    content = {.mapped = TRY(map_file(path)), .written = status.st_mtime};
  }
  if (is_gzip(content.bytes()))
    return Content{.held = TRY(gunzip(content.bytes(), name)), .written = content.written};
  return content;
}

void demangle_names(Profile& profile) {
  for (FunctionId id : profile.functions.ids()) {
    Function& function = profile.functions[id];
    if (function.language == Language::native && function.name.starts_with("_Z"))
      function.name = function_name(function.name);
  }
}

/// A format without build ids cannot tell that a program was rebuilt, but the dates can hint at it.
void note_newer_modules(Profile& profile, time_t written) {
  ProfileBuilder builder(profile);
  for (ModuleId id : profile.modules.ids()) {
    const Module& module = profile.modules[id];
    struct stat status {};
    if (module.build_id.empty() && module.naming > Naming::missing &&
        stat(module.path.c_str(), &status) == 0 && status.st_mtime > written)
      builder.note(
          "newer-binary",
          fmt::format("{} is newer than the profile. If it was rebuilt, its names are wrong",
                      module.path));
  }
}

Result<Profile> read_profile(const std::string& path, const std::string& exe) {
  std::string_view name = path == "-" ? "standard input" : std::string_view(path);
  Content content = TRY(read_content(path, name));
  bool own = is_strata_file(content.bytes());
  Profile profile = TRY(own ? read_strata_file(content.bytes(), name)
                            : import_profile(content.bytes(), name, exe));
  if (!own)
    demangle_names(profile);
  // Ranks share their binaries, which are opened once for all after the merge.
  if (profile.mpi_calls.empty())
    name_locations(profile);
  if (!own && content.written)
    note_newer_modules(profile, content.written);
  return profile;
}

/// The N of `rank-N.strata`, or else -1.
int32_t rank_in_name(const std::string& name) {
  static const RE2 pattern(R"(rank-(\d+)\.strata)");
  int32_t rank = -1;
  return RE2::FullMatch(name, pattern, &rank) ? rank : -1;
}

/// The files of ranks, in their order; or where there are none, every .strata file.
Result<std::vector<std::pair<int32_t, std::string>>> list_folder(const std::string& folder) {
  std::error_code error;
  std::vector<std::pair<int32_t, std::string>> files;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
    if (entry.path().extension() == ".strata")
      files.emplace_back(rank_in_name(entry.path().filename()), entry.path());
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

/// One rank's file may be unreadable, as when it was killed at once; the others still count.
Result<std::vector<Profile>> read_folder(const std::string& folder, const std::string& exe) {
  std::vector<std::pair<int32_t, std::string>> files = TRY(list_folder(folder));
  std::vector<Profile> profiles;
  std::vector<Error> errors;
  bool shows_progress = files.size() >= 200 && isatty(STDERR_FILENO);
  for (const auto& [rank, path] : files) {
    if (shows_progress)
      fmt::print(stderr, "reading file {} of {}\r", profiles.size() + errors.size() + 1,
                 files.size());
    if (Result<Profile> profile = read_profile(path, exe))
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

}  // namespace

Result<Profile> load_profiles(const std::vector<std::string>& paths, const std::string& exe) {
  std::vector<Profile> profiles;
  for (const std::string& path : paths) {
    std::error_code missing;
    if (path != "-" && fs::is_directory(path, missing))
      for (Profile& profile : TRY(read_folder(path, exe)))
        profiles.push_back(std::move(profile));
    else
      profiles.push_back(TRY(read_profile(path, exe)));
  }
  Profile profile = merge(std::move(profiles));
  if (!profile.mpi_calls.empty())
    name_locations(profile);
  return profile;
}

Result<Profile> load_profile(const std::string& path, const std::string& exe) {
  return load_profiles({path}, exe);
}

bool is_rank_file(const std::string& path) {
  return rank_in_name(std::string(base_name(path))) >= 0;
}

Result<std::string> newest_profile() {
  std::error_code error;
  std::string newest;
  fs::file_time_type newest_time = fs::file_time_type::min();
  for (const fs::directory_entry& entry : fs::directory_iterator(".", error)) {
    if (entry.path().extension() == ".strata" && entry.last_write_time(error) > newest_time) {
      newest_time = entry.last_write_time(error);
      newest = entry.path().filename();
    }
  }
  if (newest.empty())
    return fail("there is no .strata file here; name a profile, or make one with 'strata record'");
  return is_rank_file(newest) ? fs::current_path(error).string() : newest;
}

}  // namespace strata
