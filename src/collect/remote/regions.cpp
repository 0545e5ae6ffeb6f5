#include "collect/remote/regions.h"

#include <sys/sysmacros.h>

#include <cinttypes>
#include <cstdio>
#include <sstream>

#include "base/file.h"

namespace strata {

Result<std::vector<MappedRegion>> read_regions(pid_t task) {
  std::istringstream lines(TRY(read_file(fmt::format("/proc/{}/maps", task))));
  std::vector<MappedRegion> regions;
  for (std::string line; std::getline(lines, line);) {
    MappedRegion region;
    char execute = 0;
    unsigned major = 0;
    unsigned minor = 0;
    int path_start = 0;
    if (std::sscanf(line.c_str(),
                    "%" SCNx64 "-%" SCNx64 " %*c%*c%c%*c %" SCNx64 " %x:%x %" SCNu64 " %n",
                    &region.start, &region.end, &execute, &region.offset, &major, &minor,
                    &region.inode, &path_start) != 7)
      continue;
    region.device = makedev(major, minor);
    region.executable = execute == 'x';
    region.path = line.substr(path_start);
    regions.push_back(std::move(region));
  }
  return regions;
}

}  // namespace strata
