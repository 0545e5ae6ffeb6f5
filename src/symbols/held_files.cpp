#include "symbols/held_files.h"

#include <map>
#include <mutex>

namespace strata {
namespace {

std::mutex mutex;
std::map<std::pair<std::string, std::string>, Descriptor> files;

}  // namespace

void hold_file(const Module& module, Descriptor file) {
  std::lock_guard lock(mutex);
  files.try_emplace({module.path, module.build_id}, std::move(file));
}

std::optional<std::string> held_file(const Module& module) {
  std::lock_guard lock(mutex);
  auto held = files.find({module.path, module.build_id});
  if (held == files.end())
    return std::nullopt;
  return fmt::format("/proc/self/fd/{}", held->second.get());
}

}  // namespace strata
