#include "symbols/perf_map.h"

#include <absl/strings/numbers.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"

namespace strata {
namespace {

/// The target writes the map, and a sparse file of any size costs it nothing.
constexpr int64_t largest_map = int64_t{512} << 20;

bool take_hex(std::string_view& line, uint64_t& number) {
  size_t end = std::min(line.find_first_of(" \t"), line.size());
  bool valid = absl::SimpleHexAtoi(std::string(line.substr(0, end)), &number);
  line.remove_prefix(std::min(line.find_first_not_of(" \t", end), line.size()));
  return valid;
}

}  // namespace

void PerfMap::add_line(std::string_view line) {
  line = line.substr(0, line.find_last_not_of(" \r") + 1);
  uint64_t start = 0;
  uint64_t size = 0;
  if (!take_hex(line, start) || !take_hex(line, size) || line.empty() || start + size <= start)
    return;
  auto first = functions_.lower_bound(start);
  if (first != functions_.begin() && std::prev(first)->second.end > start)
    --first;
  functions_.erase(first, functions_.lower_bound(start + size));
  functions_[start] = {start + size, std::string(line)};
}

void PerfMap::refresh() {
  Descriptor file(open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW));
  struct stat status {};
  if (!file || fstat(file.get(), &status) != 0 || !S_ISREG(status.st_mode))
    return;
  if (status.st_size < consumed_ || status.st_size > largest_map) {
    consumed_ = 0;
    functions_.clear();
  }
  if (std::exchange(size_, status.st_size) == status.st_size || status.st_size > largest_map)
    return;
  lseek(file.get(), consumed_, SEEK_SET);
  std::string added = read_all(file.get(), path_, largest_map).value_or("");
  // A line without its end is still being written.
  for (size_t start = 0, end = 0; (end = added.find('\n', start)) != std::string::npos;
       start = end + 1) {
    add_line(std::string_view(added).substr(start, end - start));
    consumed_ += end + 1 - start;
  }
}

std::string_view PerfMap::name_at(uint64_t address) const {
  auto next = functions_.upper_bound(address);
  if (next == functions_.begin() || address >= std::prev(next)->second.end)
    return {};
  return std::prev(next)->second.name;
}

}  // namespace strata
