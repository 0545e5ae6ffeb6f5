#include "views/graph/graphviz.h"

#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>

#include "base/file.h"

namespace strata {

Result<std::string> graphviz_svg(std::string_view graph) {
  Descriptor input(memfd_create("graph", MFD_CLOEXEC));
  Descriptor output(memfd_create("picture", MFD_CLOEXEC));
  if (!input || !output)
    return fail("cannot hand the graph to Graphviz: {}", system_message(errno));
  TRY(write_all(input.get(), "the graph", graph));
  lseek(input.get(), 0, SEEK_SET);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, input.get(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output.get(), STDOUT_FILENO);
  const char* arguments[] = {"dot", "-Tsvg", nullptr};
  pid_t pid = 0;
  int error = posix_spawnp(&pid, "dot", &actions, nullptr, const_cast<char**>(arguments), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error) {
    return fail(
        "cannot run Graphviz's dot: {}; install graphviz, or see the call graph in strata view",
        system_message(error));
  }
  int status = 0;
  if (waitpid(pid, &status, 0) == pid && status != 0)
    return fail("Graphviz could not lay the graph out; try fewer --nodes");
  lseek(output.get(), 0, SEEK_SET);
  return read_all(output.get(), "Graphviz's output");
}

}  // namespace strata
