#include "views/page/opening.h"

#include <fcntl.h>
#include <spawn.h>
#include <unistd.h>

#include <cstdlib>

namespace strata {
namespace {

const char* setting(const char* name) {
  const char* value = std::getenv(name);
  return value && *value ? value : nullptr;
}

/// The program outlives strata and its terminal, and holds none of its pipes open.
bool start_detached(const char* program, const std::string& argument) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int descriptor : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
    posix_spawn_file_actions_addopen(&actions, descriptor, "/dev/null", O_RDWR, 0);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
  const char* arguments[] = {program, argument.c_str(), nullptr};
  int error =
      posix_spawnp(nullptr, program, &actions, &attributes, const_cast<char**>(arguments), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  return error == 0;
}

}  // namespace

bool open_in_browser(const std::string& path) {
  if (const char* browser = setting("BROWSER"); browser && start_detached(browser, path))
    return true;
  return (setting("DISPLAY") || setting("WAYLAND_DISPLAY")) && start_detached("xdg-open", path);
}

}  // namespace strata
