#include "symbols/symbolizer.h"

#include <chrono>
#include <list>
#include <map>

#include "symbols/debian_packages.h"
#include "symbols/module_symbols.h"
#include "symbols/perf_map.h"

namespace strata {
namespace {

using Clock = std::chrono::steady_clock;

/// Each holds up to two descriptors, and a process may have only 1,024.
constexpr size_t open_module_limit = 256;
/// How long a file is trusted not to have changed. Asking for every address would cost more than
/// naming it.
constexpr auto recheck_after = std::chrono::microseconds(200);

constexpr std::string_view generated_prefix = "[generated:";

struct OpenModule {
  std::string path;
  std::string build_id;
  std::unique_ptr<ModuleSymbols> symbols;  // null if the file is gone or is another build
  Clock::time_point checked;
};

}  // namespace

struct Symbolizer::State {
  std::list<OpenModule> modules;  // the most recently used first
  std::map<std::string, PerfMap> perf_maps;
  DebianPackages packages;

  ModuleSymbols* symbols_of(const Module& module) {
    auto known = std::ranges::find_if(modules, [&](const OpenModule& each) {
      return each.path == module.path && each.build_id == module.build_id;
    });
    Clock::time_point now = Clock::now();
    if (known == modules.end()) {
      modules.push_front({module.path, module.build_id, open(module), now});
      if (modules.size() > open_module_limit)
        modules.pop_back();
    } else {
      modules.splice(modules.begin(), modules, known);
    }
    OpenModule& entry = modules.front();
    if (entry.symbols && now - entry.checked > recheck_after) {
      entry.checked = now;
      // A file that was only touched still has the same build id.
      if (entry.symbols->is_stale())
        entry.symbols = module.build_id.empty() ? nullptr : open(module);
    }
    return entry.symbols.get();
  }

  static std::unique_ptr<ModuleSymbols> open(const Module& module) {
    return ModuleSymbols::open(module).value_or(nullptr);
  }

  const PerfMap* perf_map_of(const Module& module) {
    if (!module.path.starts_with(generated_prefix))
      return nullptr;
    long pid = std::strtol(module.path.c_str() + generated_prefix.size(), nullptr, 10);
    PerfMap& map =
        perf_maps.try_emplace(module.path, fmt::format("/tmp/perf-{}.map", pid)).first->second;
    map.refresh();
    return &map;
  }
};

Symbolizer::Symbolizer() : state_(std::make_unique<State>()) {}
Symbolizer::~Symbolizer() = default;

ModuleFacts Symbolizer::describe(const Module& module) {
  if (const PerfMap* map = state_->perf_map_of(module))
    return {map->empty() ? Naming::unknown : Naming::symbols};
  const ModuleSymbols* symbols = state_->symbols_of(module);
  if (!symbols)
    return {};
  ModuleFacts facts{symbols->naming(), symbols->is_interpreter()};
  if (facts.naming != Naming::lines)
    facts.debug_package = state_->packages.debug_package(module.path);
  return facts;
}

std::vector<NamedFrame> Symbolizer::resolve(const Module& module, uint64_t address) {
  if (const PerfMap* map = state_->perf_map_of(module)) {
    std::string name(map->name_at(address));
    if (name.empty())
      return {{.function = "[generated code]", .kind = FunctionKind::unnamed}};
    return {{.function = std::move(name)}};
  }
  if (ModuleSymbols* symbols = state_->symbols_of(module))
    return symbols->resolve(address);
  return {unnamed_frame(module.path, address)};
}

}  // namespace strata
