// A snapshot for programs: every thread and every frame, with full names.
#include "analysis/names.h"
#include "views/page/json_text.h"
#include "views/stacks/frames.h"
#include "views/stacks/stacks.h"

namespace strata {
namespace {

using page::boolean;
using page::Json;
using page::number;
using page::object;

Json text_or_null(std::string_view text) { return text.empty() ? "null" : page::quoted(text); }
Json number_or_null(double value) { return value == 0 ? "null" : number(value); }
Json address(uint64_t value) { return text_or_null(value ? fmt::format("{:#x}", value) : ""); }

template <class Items, class Convert>
Json list_of(const Items& items, Convert convert) {
  std::vector<Json> converted;
  converted.reserve(items.size());
  for (const auto& item : items)
    converted.push_back(convert(item));
  return page::list(converted);
}

Json frame_json(const Profile& code, const StackFrame& frame) {
  const Function& function = code.functions[frame.source.function];
  const Location& location = code.locations[frame.location];
  return object({{"name", page::quoted(full_name(function))},
                 {"module", text_or_null(code.modules[location.module].path)},
                 {"address", address(location.address)},
                 {"file", text_or_null(code.files[frame.source.file].path)},
                 {"line", number_or_null(frame.source.line)},
                 {"language", page::quoted(language_name(function.language))},
                 {"inlined", boolean(frame.source.inlined)}});
}

Json lock_json(const Lock& lock) {
  constexpr const char* kinds[] = {"mutex", "rwlock", "gil", "thread"};
  return object({{"kind", page::quoted(kinds[static_cast<size_t>(lock.kind)])},
                 {"name", text_or_null(lock.name)},
                 {"address", address(lock.address)},
                 {"holder", number_or_null(lock.holder)},
                 {"holder_elsewhere", boolean(lock.is_holder_elsewhere)},
                 {"timeout", boolean(lock.has_timeout)}});
}

Json thread_json(const Profile& code, const ThreadSnapshot& thread) {
  auto frame = [&](const StackFrame& each) { return frame_json(code, each); };
  return object({{"tid", number(thread.tid)},
                 {"name", page::quoted(thread.name)},
                 {"state", page::quoted(thread.state)},
                 {"system_call", text_or_null(thread.system_call)},
                 {"waits_for", thread.waits_for ? lock_json(*thread.waits_for) : "null"},
                 {"holds_gil", boolean(thread.holds_gil)},
                 {"stopped_nanoseconds", number(static_cast<double>(thread.stopped_for))},
                 {"caveat", text_or_null(thread.caveat)},
                 {"frames", list_of(frames_of(code, thread.stack), frame)}});
}

}  // namespace

std::string stacks_json(const Snapshot& snapshot) {
  auto thread = [&](const ThreadSnapshot& each) { return thread_json(snapshot.code, each); };
  auto tids = [&](const std::vector<size_t>& indexes) {
    return list_of(indexes, [&](size_t index) { return number(snapshot.threads[index].tid); });
  };
  auto note = [](const Note& each) { return page::quoted(each.text); };
  return object({{"pid", number(snapshot.pid)},
                 {"command", list_of(snapshot.code.run.command, page::quoted)},
                 {"threads", list_of(snapshot.threads, thread)},
                 {"groups", list_of(group_threads(snapshot), tids)},
                 {"deadlocks", list_of(snapshot.deadlocks, tids)},
                 {"notes", list_of(snapshot.code.notes, note)}}) +
         "\n";
}

}  // namespace strata
