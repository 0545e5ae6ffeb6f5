// Refers to a file by a descriptor, so that it stays the same file whatever its path comes to name.
#pragma once

#include <sys/stat.h>

#include <string>

#include "base/file.h"

namespace strata {

/// Opening a device or a FIFO can have effects, so this only takes hold of the file: open
/// `path_of` the result to read it. The result is not open unless the file is a regular one.
Descriptor find_regular_file(const std::string& path, struct stat& status);

/// A path that opens the very file, for as long as the descriptor is open.
std::string path_of(const Descriptor& file);

}  // namespace strata
