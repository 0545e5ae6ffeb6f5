#include "base/subprocess.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>

#include "base/file.h"

namespace strata {

Result<ProgramOutput> run_program(std::vector<std::string> words, std::string_view input,
                                  Complaints complaints) {
  // Unlike pipes, these never fill up.
  Descriptor given(memfd_create("input", MFD_CLOEXEC));
  Descriptor printed(memfd_create("output", MFD_CLOEXEC));
  if (!given || !printed)
    return fail("{}", system_message(errno));
  TRY(write_all(given.get(), "its input", input));
  lseek(given.get(), 0, SEEK_SET);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, given.get(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, printed.get(), STDOUT_FILENO);
  if (complaints == Complaints::hidden)
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  std::vector<char*> arguments(words.size() + 1);
  for (size_t index = 0; index < words.size(); ++index)
    arguments[index] = words[index].data();
  pid_t pid = 0;
  int code =
      posix_spawnp(&pid, words.front().c_str(), &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (code != 0)
    return fail("{}", system_message(code));

  int status = 0;
  TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
  lseek(printed.get(), 0, SEEK_SET);
  return ProgramOutput{TRY(read_all(printed.get(), "its output")), status};
}

}  // namespace strata
