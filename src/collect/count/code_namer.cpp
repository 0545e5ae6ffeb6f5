#include "collect/count/code_namer.h"

#include <algorithm>

namespace strata::counting {

ModuleId CodeNamer::module(std::string_view path, std::string_view build_id) {
  Table<ModuleId, Module>& modules = builder_.profile().modules;
  uint32_t known = modules.size();
  ModuleId id = builder_.module(path, build_id);
  if (index_of(id) >= known)
    symbolizer_.describe(modules[id]).copy_to(modules[id]);
  return id;
}

void CodeNamer::name(LocationId location) {
  const Profile& profile = builder_.profile();
  const Location& row = profile.locations[location];
  if (row.frames.empty())
    name_location(builder_, location, symbolizer_.resolve(profile.modules[row.module], row.address));
}

void CodeNamer::locate(ModuleId module, std::span<const uint64_t> addresses, LocationId* locations) {
  Profile& profile = builder_.profile();
  uint32_t known = profile.locations.size();
  for (size_t i = 0; i < addresses.size(); ++i)
    locations[i] = builder_.address(module, addresses[i]);
  std::span ids(locations, addresses.size());
  if (profile.modules[module].path.starts_with("[generated:")) {
    for (; known < profile.locations.size(); ++known)
      generated_.push_back(LocationId{known});
    return;
  }
  name(ids.front());
  name(ids.back());
  // Without lines, all that lies between two instructions of one function has their name.
  const std::vector<SourceFrame>& first = profile.locations[ids.front()].frames;
  bool is_uniform = profile.modules[module].naming != Naming::lines &&
                    first == profile.locations[ids.back()].frames;
  for (LocationId id : ids) {
    if (is_uniform && index_of(id) >= known && id != ids.front())
      profile.locations[id].frames = first;
    name(id);
  }
}

FunctionId CodeNamer::function_of(LocationId location) const {
  const std::vector<SourceFrame>& frames = builder_.profile().locations[location].frames;
  auto own = std::find_if(frames.rbegin(), frames.rend(),
                          [](const SourceFrame& frame) { return !frame.inlined; });
  return own == frames.rend() ? FunctionId::none : own->function;
}

void CodeNamer::finish() {
  Profile& profile = builder_.profile();
  for (LocationId id : generated_)
    name(id);
  for (ModuleId id : profile.modules.ids()) {
    if (profile.modules[id].path.starts_with("[generated:"))
      symbolizer_.describe(profile.modules[id]).copy_to(profile.modules[id]);
  }
}

}  // namespace strata::counting
