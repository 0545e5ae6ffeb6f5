// Finds the strata program that this library was installed with.
#pragma once

#include <dlfcn.h>

#include <array>
#include <climits>
#include <cstdio>
#include <cstring>

namespace strata::library {

inline std::array<char, PATH_MAX> strata_path() {
  Dl_info library{.dli_fname = ""};
  dladdr(reinterpret_cast<void*>(&strata_path), &library);
  const char* name = strrchr(library.dli_fname, '/');
  std::array<char, PATH_MAX> path;
  snprintf(path.data(), path.size(), "%.*s/../bin/strata",
           static_cast<int>(name ? name - library.dli_fname : 0), library.dli_fname);
  return path;
}

}  // namespace strata::library
