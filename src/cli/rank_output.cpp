#include "cli/rank_output.h"

#include <filesystem>
#include <thread>

#include "cli/command.h"

namespace strata {
namespace {

namespace files = std::filesystem;

constexpr std::string_view suffix = ".strata";

files::file_type type_of(const std::string& path) {
  std::error_code ignored;
  return files::status(path, ignored).type();
}

bool holds_number(std::string_view text, int32_t number) {
  std::string digits = std::to_string(number);
  for (size_t end = 0, start = 0; (start = text.find_first_of("0123456789", end)) != text.npos;) {
    end = text.find_first_not_of("0123456789", start);
    std::string_view run = text.substr(start, end - start);
    if (run.substr(std::min(run.find_first_not_of('0'), run.size() - 1)) == digits)
      return true;
  }
  return false;
}

/// A script may give each rank a name of its own, as in `-o run.$PMI_RANK.strata`. But
/// `run1.strata` may also be what all were given, and then the others are about to make it a
/// directory.
bool is_own_name(const std::string& output, LaunchedRank launched) {
  if (launched.size == 1)
    return output.ends_with(suffix) || type_of(output) == files::file_type::regular;
  if (!output.ends_with(suffix) ||
      !holds_number(files::path(output).filename().string(), launched.rank))
    return false;
  for (int look = 0; look < 50 && type_of(output) == files::file_type::not_found; ++look)
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  return type_of(output) != files::file_type::directory;
}

}  // namespace

Result<std::optional<std::string>> rank_file(const std::string& output, LaunchedRank launched) {
  files::file_type type = type_of(output);
  bool is_device = type == files::file_type::character || type == files::file_type::fifo;
  if (is_device || (type != files::file_type::directory && is_own_name(output, launched)))
    return std::nullopt;

  std::error_code error;
  files::create_directories(output, error);
  if (type_of(output) == files::file_type::regular) {
    std::string beside = fmt::format("{}.rank-{}{}", output, launched.rank, suffix);
    tell(fmt::format("{} is a file, not a directory, so this rank writes {}", output, beside));
    return beside;
  }
  if (type_of(output) != files::file_type::directory)
    return fail("cannot make the directory {}: {}", output, error.message());
  return files::path(output) / fmt::format("rank-{}{}", launched.rank, suffix);
}

}  // namespace strata
