#include "collect/remote/walker.h"

#include <algorithm>
#include <cstdlib>

#include "base/file.h"
#include "walk/python_code.h"

namespace strata {
namespace {

constexpr size_t most_frames = 1 << 16;

std::vector<uint8_t> bytes_of(walk::Memory& memory, walk::Extent extent) {
  std::vector<uint8_t> bytes(extent.size);
  if (!memory.read(extent.start, bytes.data(), bytes.size()))
    bytes.clear();
  return bytes;
}

std::string text_of(walk::Memory& memory, const walk::PythonString& string) {
  return python_text(bytes_of(memory, string.bytes), string.width);
}

bool is_code_object(walk::Memory& memory, walk::PythonRuntime& python, uint64_t object) {
  uint64_t type = memory.peek(object + python.layout->object_type);
  using Name = std::array<char, 5>;
  if (python.code_type == 0 &&
      memory.peek<Name>(memory.peek(type + python.layout->type_name)) == Name{"code"})
    python.code_type = type;
  return type != 0 && type == python.code_type;
}

}  // namespace

/// Large, and touched only as far as it is needed.
struct RemoteWalker::Room {
  walk::Unwinder unwinder;
  std::array<walk::NativeFrame, most_frames> native;
  std::array<walk::PythonFrame, most_frames> python;

  static void* operator new(size_t size) { return std::calloc(1, size); }
  static void operator delete(void* room) { std::free(room); }
};

RemoteWalker::RemoteWalker(ProfileBuilder& builder) : builder_(builder), room_(new Room) {}
RemoteWalker::~RemoteWalker() = default;

std::span<const walk::PythonFrame> RemoteWalker::read_python(RemoteProcess& process,
                                                             uint64_t thread_pointer,
                                                             uint64_t& thread_state) {
  walk::PythonRuntime* python = process.python();
  if (!python || !python->layout || thread_pointer == 0)
    return {};
  process.memory().forget();
  return walk::read_python_frames(process.memory(), *python, thread_pointer, thread_state,
                                  room_->python);
}

walk::Walk RemoteWalker::unwind(RemoteProcess& process, const ThreadCapture& capture) {
  process.begin_walk(capture.registers[walk::rsp], capture.stack, capture.is_still);
  return room_->unwinder.walk(process, capture.registers, room_->native,
                              process.first_stack_pointer());
}

walk::Walk RemoteWalker::unwind_afresh(RemoteProcess& process, const ThreadCapture& capture) {
  walk::Walk native = unwind(process, capture);
  return process.is_current(native.frames) || !process.read_maps() ? native
                                                                   : unwind(process, capture);
}

LocationId RemoteWalker::locate(const RemoteProcess& process, const walk::CodeModule* module,
                                uint64_t address) {
  if (!module)
    return builder_.address(builder_.module(fmt::format("[generated:{}]", process.pid())), address);
  if (module->serial >= module_ids_.size())
    module_ids_.resize(module->serial + 1);
  ModuleId& id = module_ids_[module->serial];
  if (id == ModuleId::none) {
    const Module& named = static_cast<const RemoteModule*>(module)->binary->module;
    id = builder_.module(named.path, named.build_id);
  }
  return builder_.address(id, address - module->bias);
}

/// What was there before stands for an object that has been freed, or whose process has ended.
const KnownPythonCode* RemoteWalker::python_code(RemoteProcess& process, uint64_t address) {
  LiveMemory& memory = process.memory();
  const walk::PythonLayout& layout = *process.python()->layout;
  auto known = process.python_codes().find(address);
  const KnownPythonCode* before = known != process.python_codes().end() ? &known->second : nullptr;
  if (!is_code_object(memory, *process.python(), address))
    return before;
  uint64_t fingerprint = walk::python_code_fingerprint(memory, layout, address);
  if (before && before->fingerprint == fingerprint)
    return before;

  walk::PythonCode code = walk::read_python_code(memory, layout, address);
  std::string name = text_of(memory, code.name);
  if (name.empty() || code.first_line == 0)
    return before;
  std::string path = text_of(memory, code.file);
  Profile& profile = builder_.profile();
  uint32_t known_files = profile.files.size();
  FileId file = builder_.file(path);
  if (profile.files.size() != known_files) {
    std::string seen_by_process =
        fmt::format("/proc/{}/{}/{}", memory.task(), path.starts_with('/') ? "root" : "cwd", path);
    profile.files[file].checksum = file_checksum(seen_by_process).value_or(0);
  }
  FunctionId function = builder_.function({.name = std::move(name),
                                           .file = file,
                                           .line = static_cast<uint32_t>(code.first_line),
                                           .language = Language::python});
  return &(process.python_codes()[address] = {
               fingerprint, function,
               PythonLines(layout.minor, code.first_line, bytes_of(memory, code.lines))});
}

WalkedStack RemoteWalker::add_stack(RemoteProcess& process, const walk::Walk& native,
                                    std::span<const walk::PythonFrame> frames) {
  WalkedStack walked{native.end == walk::WalkEnd::root ? StackId::root : builder_.cut_stack(),
                     native.end, native.searched};
  const walk::PythonRuntime* python = process.python();
  spliced_.clear();
  if (python && python->layout) {
    spliced_.assign(frames.begin(), frames.end());
    walked.lacks_python = !walk::splice(native, spliced_, *python);
  } else if (python) {
    unsupported_python_ = true;
  }

  auto next = spliced_.rbegin();
  for (size_t index = native.frames.size() + 1; index-- > 0;) {
    auto is_owner = [&] { return next != spliced_.rend() && next->owner == index; };
    if (index < native.frames.size()) {
      // Which instruction the evaluator is at would only multiply the distinct stacks.
      auto [address, stack_pointer, module] = native.frames[index];
      if (is_owner() && module && module->contains(python->evaluator.start))
        address = python->evaluator.start;
      walked.stack = builder_.stack(walked.stack, locate(process, module, address));
    }
    for (; is_owner(); ++next) {
      if (const KnownPythonCode* code = python_code(process, next->code)) {
        LocationId line = builder_.line(code->function, code->lines.line_at(next->offset));
        walked.stack = builder_.stack(walked.stack, line);
      } else {
        walked.lacks_python = true;
      }
    }
  }
  ++walks_;
  searched_ += walked.searched;
  lacking_python_ += walked.lacks_python;
  return walked;
}

void RemoteWalker::discard(const WalkedStack& walked) {
  --walks_;
  searched_ -= walked.searched;
  lacking_python_ -= walked.lacks_python;
}

void RemoteWalker::add_notes() {
  auto note_share = [&](std::string_view kind, uint64_t count, std::string_view text) {
    if (count * 100 > walks_)
      builder_.note(kind, fmt::format("{:.0f}% of the stacks {}", 100.0 * count / walks_, text));
  };
  note_share(
      "guessed-stacks", searched_,
      "pass through code without unwind tables, whose caller was found by searching the stack");
  note_share("python-frames", lacking_python_, "lack Python frames that could not be read");
  if (unsupported_python_) {
    builder_.note("python-version",
                  "This Python is not supported (CPython 3.8 to 3.14 are), so its stacks show only "
                  "native frames");
  }
}

}  // namespace strata
