#include "base/source_checksum.h"

#include <sys/fsuid.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <future>

#include "base/open_files.h"

namespace strata {
namespace {

/// Files without a size, such as /proc/kmsg, may give up what is read from them.
uint32_t checksum_of(const std::string& path) {
  struct stat status {};
  Descriptor file = find_regular_file(path, status);
  return file && status.st_size != 0 ? file_checksum(path_of(file)).value_or(0) : 0;
}

/// For the calling thread alone, unlike glibc's `setgroups`. The other two report no failure, but
/// return the id that was in force.
bool take_rights(FileReader reader) {
  setfsgid(reader.group);
  setfsuid(reader.user);
  return syscall(SYS_setgroups, 0, nullptr) == 0 &&
         static_cast<gid_t>(setfsgid(reader.group)) == reader.group &&
         static_cast<uid_t>(setfsuid(reader.user)) == reader.user;
}

}  // namespace

uint32_t source_checksum(const std::string& path, FileReader reader) {
  if (geteuid() != 0 || reader.user == 0)
    return checksum_of(path);
  auto read = [&] { return take_rights(reader) ? checksum_of(path) : 0; };
  return std::async(std::launch::async, read).get();
}

}  // namespace strata
