// Takes the checksum of a file that a profiled program names, and lends that program no privilege.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string>

namespace strata {

/// By default, one that may read only what anyone may.
struct FileReader {
  uid_t user = 65534;
  gid_t group = 65534;
};

/// 0 if it is unknown. A strata that is root reads the file with the rights of `reader`.
uint32_t source_checksum(const std::string& path, FileReader reader);

}  // namespace strata
