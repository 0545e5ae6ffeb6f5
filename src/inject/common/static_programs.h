// Hands a static program, into which no agent can be preloaded, to the heap tool on the translator.
#pragma once

#include <alloca.h>
#include <sys/resource.h>
#include <sys/shm.h>

#include <algorithm>

#include "inject/common/environment.h"
#include "inject/common/kernel.h"
#include "inject/common/text_buffer.h"
#include "wire/count_session.h"

namespace strata::agent {

/// Whether the recorder has a session for that, and a translator started now could join it.
inline bool can_translate() {
  rlimit limit{};
  shmid_ds segment{};
  // Where the agent's own path had to be disguised, the translator's is not known.
  return settings().session != 0 && !std::string_view(agent_path()).starts_with("/proc/") &&
         system_call(SYS_getrlimit, RLIMIT_AS, &limit) == 0 && limit.rlim_cur == RLIM_INFINITY &&
         system_call(SYS_shmctl, settings().session - 1, IPC_STAT, &segment) == 0 &&
         segment.shm_perm.uid == system_call(SYS_geteuid);
}

/// Calls `run(translator, variables)`, to start that in place of `path`. It takes its room from the
/// stack, as after vfork it must.
template <class Run>
auto with_translator(std::string_view path, char* const* environment, Run run) {
  auto text_of = [](void* room, size_t size) {
    return TextBuffer({static_cast<char*>(room), size});
  };
  std::string_view folder = agent_path();
  folder.remove_suffix(folder.size() - folder.rfind('/'));
  size_t size = folder.size() + path.size() + 64;
  TextBuffer translator = text_of(alloca(size), size);
  translator << folder << "/strata-heap-translator";

  std::array<char, 3 * wire::count::field_width> fields;
  fields.fill('0');
  for (uint64_t id = settings().session - 1, at = wire::count::field_width; id != 0; id /= 10)
    fields[--at] = static_cast<char>('0' + id % 10);
  TextBuffer launch = text_of(alloca(size), size);
  launch << wire::count::launch_variable << std::string_view(fields.data(), fields.size()) << path;

  size_t count = AgentVariables(environment, 0).original_count();
  auto** variables = static_cast<char**>(alloca((count + 2) * sizeof(char*)));
  std::copy_n(environment, count, variables);
  variables[count] = launch.c_str();
  variables[count + 1] = nullptr;
  return run(translator.c_str(), variables);
}

}  // namespace strata::agent
