#include "base/open_files.h"

#include <fcntl.h>

namespace strata {

Descriptor find_regular_file(const std::string& path, struct stat& status) {
  Descriptor file(open(path.c_str(), O_PATH | O_CLOEXEC));
  bool is_regular = file && fstat(file.get(), &status) == 0 && S_ISREG(status.st_mode);
  return is_regular ? std::move(file) : Descriptor();
}

std::string path_of(const Descriptor& file) { return fmt::format("/proc/self/fd/{}", file.get()); }

}  // namespace strata
