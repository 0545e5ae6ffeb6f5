#include "symbols/debian_packages.h"

#include <filesystem>

#include "base/file.h"

namespace strata {
namespace {

std::string_view without_usr(std::string_view path) {
  return path.starts_with("/usr/") ? path.substr(4) : path;
}

bool may_be_binary(std::string_view path) {
  if (path.starts_with("/bin/") || path.starts_with("/sbin/") || path.starts_with("/games/"))
    return true;
  if (!path.starts_with("/lib"))
    return false;
  std::string_view name = base_name(path);
  return name.find('.') == std::string_view::npos || name.find(".so") != std::string_view::npos;
}

/// All but a few old packages have an automatic one, in the debian-debug archive.
std::string debug_package_of(const std::string& package) {
  if (package == "libc6")
    return "libc6-dbg";
  bool library = package.starts_with("lib");
  if (package.starts_with(library ? "libpython3." : "python3."))
    return package.substr(0, package.find('-')) + "-dbg";
  return package + "-dbgsym";
}

}  // namespace

void DebianPackages::read_lists() {
  owners_ = "\n";
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator("/var/lib/dpkg/info", error)) {
    std::string_view name = base_name(entry.path().native());
    if (!name.ends_with(".list"))
      continue;
    std::string package(name.substr(0, std::min(name.find(':'), name.size() - 5)));
    if (package.ends_with("-dev") || package.ends_with("-doc") || package.starts_with("node-"))
      continue;
    std::string list = read_file(entry.path()).value_or("");
    for (size_t start = 0, end = 0; (end = list.find('\n', start)) != std::string::npos;
         start = end + 1) {
      std::string_view path = without_usr(std::string_view(list).substr(start, end - start));
      if (may_be_binary(path))
        owners_->append(path).append("\t").append(package).append("\n");
    }
  }
}

std::string DebianPackages::debug_package(const std::string& path) {
  if (!may_be_binary(without_usr(path)))
    return {};
  if (!owners_)
    read_lists();
  std::string key = "\n" + std::string(without_usr(path)) + "\t";
  size_t line = owners_->find(key);
  if (line == std::string::npos)
    return {};
  size_t start = line + key.size();
  return debug_package_of(owners_->substr(start, owners_->find('\n', start) - start));
}

}  // namespace strata
