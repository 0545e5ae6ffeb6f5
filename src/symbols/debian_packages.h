// Tells which Debian package holds the debug information of an installed binary.
#pragma once

#include <optional>
#include <string>

namespace strata {

class DebianPackages {
 public:
  /// Empty if dpkg did not install `path`.
  std::string debug_package(const std::string& path);

 private:
  void read_lists();

  /// A line for each binary: its path, a tab and its package. Paths lack a leading /usr, since /lib
  /// and /bin are links into it. Few are ever looked up, so a map would cost more than it saves.
  std::optional<std::string> owners_;
};

}  // namespace strata
