#include "collect/remote/process_row.h"

#include "collect/remote/tasks.h"
#include "wire/records.h"

namespace strata {

void fill_command(Process& row) {
  if (!row.command.empty())
    return;
  std::vector<std::string> command = read_command_line(row.pid);
  if (std::optional<TaskStat> now = read_task_stat(row.pid, row.pid); !now || now->name != row.name)
    return;
  size_t bytes = 0;
  for (std::string& word : command) {
    bytes += word.size() + 1;
    if (bytes > wire::longest_command) {
      row.command.emplace_back("...");
      break;
    }
    row.command.push_back(std::move(word));
  }
}

ProcessId process_row(ProfileBuilder& builder, pid_t pid, const std::string& name) {
  ProcessId id = builder.process(pid, name);
  fill_command(builder.profile().processes[id]);
  return id;
}

}  // namespace strata
