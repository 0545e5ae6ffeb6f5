#include "collect/remote/python_codes.h"

#include <unistd.h>

#include "base/open_files.h"
#include "collect/remote/tasks.h"
#include "walk/python_code.h"

namespace strata {
namespace {

/// Any number of code objects can share one large line table, which costs their process nothing.
constexpr size_t most_table_bytes = 16 << 20;

std::vector<uint8_t> bytes_of(walk::Memory& memory, walk::Extent extent) {
  std::vector<uint8_t> bytes(extent.size);
  if (!memory.read(extent.start, bytes.data(), bytes.size()))
    bytes.clear();
  return bytes;
}

std::string text_of(walk::Memory& memory, const walk::PythonString& string) {
  return python_text(bytes_of(memory, string.bytes), string.width);
}

bool may_read(const TaskStatus& task, const struct stat& file) {
  mode_t permission = file.st_uid == task.user    ? S_IRUSR
                      : file.st_gid == task.group ? S_IRGRP
                                                  : S_IROTH;
  return task.user == 0 || task.user == geteuid() || (file.st_mode & permission) != 0;
}

/// 0 if it is unknown. A code object can name any file, so strata lends it no privilege, and reads
/// none of those without a size, such as /proc/kmsg, which give up what is read from them.
uint32_t source_checksum(pid_t task, const std::string& path) {
  struct stat status {};
  Descriptor file = find_regular_file(
      fmt::format("/proc/{}/{}/{}", task, path.starts_with('/') ? "root" : "cwd", path), status);
  std::optional<TaskStatus> reader = read_task_status(task, task);
  if (!file || status.st_size == 0 || !reader || !may_read(*reader, status))
    return 0;
  return file_checksum(path_of(file)).value_or(0);
}

FileId source_file(ProfileBuilder& builder, pid_t task, const std::string& path) {
  Table<FileId, SourceFile>& files = builder.profile().files;
  uint32_t known = files.size();
  FileId file = builder.file(path);
  if (files.size() != known)
    files[file].checksum = source_checksum(task, path);
  return file;
}

}  // namespace

const KnownPythonCode* RemotePythonCodes::at(uint64_t address, LiveMemory& memory,
                                             const walk::PythonRuntime& python,
                                             ProfileBuilder& builder) {
  const walk::PythonLayout& layout = *python.layout;
  auto known = known_.find(address);
  const KnownPythonCode* before = known != known_.end() ? known->second.get() : nullptr;
  if (python.code_type == 0 || memory.peek(address + layout.object_type) != python.code_type)
    return before;
  uint64_t fingerprint = walk::python_code_fingerprint(memory, layout, address);
  if (before && before->fingerprint == fingerprint)
    return before;

  walk::PythonCode code = walk::read_python_code(memory, layout, address);
  std::string name = text_of(memory, code.name);
  std::string path = text_of(memory, code.file);
  std::vector<uint8_t> table = bytes_of(memory, code.lines);
  if (name.empty() || code.first_line == 0 || memory.is_spent())
    return before;
  FunctionId function = builder.function({.name = std::move(name),
                                          .file = source_file(builder, memory.task(), path),
                                          .line = static_cast<uint32_t>(code.first_line),
                                          .language = Language::python});
  if (table_bytes_ + table.size() > most_table_bytes)
    *this = {};
  table_bytes_ += table.size();
  known_[address] = std::make_shared<KnownPythonCode>(
      KnownPythonCode{fingerprint, function, PythonLines(layout.minor, code.first_line, table)});
  return known_[address].get();
}

}  // namespace strata
