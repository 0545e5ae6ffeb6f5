// Survives reading a mapped file that has been truncated, which any writer of the file can do.
#pragma once

#include <cstdint>

namespace strata {

/// From now on, a page that a mapped file has lost reads as zeros where it would raise SIGBUS. That
/// holds for every file, and so for the .dwo and dwz files that libdw maps by itself.
void read_lost_pages_as_zeros();

/// How many such pages this thread has met. When it grows, what was just read is wrong.
uint64_t lost_pages_met();

}  // namespace strata
