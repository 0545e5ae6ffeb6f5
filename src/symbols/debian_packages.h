// Tells which Debian package holds the debug information of an installed binary.
#pragma once

#include <optional>
#include <string>
#include <unordered_map>

namespace strata {

class DebianPackages {
 public:
  /// Empty if dpkg did not install `path`.
  std::string debug_package(const std::string& path);

 private:
  void read_lists();

  /// By path without a leading /usr, since /lib and /bin are links into it.
  std::optional<std::unordered_map<std::string, std::string>> owners_;
};

}  // namespace strata
