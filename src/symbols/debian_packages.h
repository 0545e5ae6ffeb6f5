// Tells which Debian package holds the debug information of an installed binary.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace strata {

class DebianPackages {
 public:
  /// Empty if dpkg did not install `path`.
  std::string debug_package(const std::string& path);

 private:
  struct List {
    std::string package;
    std::string path;
  };
  static std::vector<List> find_lists();
  void read_list(const List& list);

  std::optional<std::vector<List>> unread_;
  /// A line for each binary: its path, a tab and its package. Paths lack a leading /usr, since /lib
  /// and /bin are links into it. Few are ever looked up, so a map would cost more than it saves.
  std::string owners_ = "\n";
};

}  // namespace strata
