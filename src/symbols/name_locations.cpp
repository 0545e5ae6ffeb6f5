// Puts what the symbolizer finds into a profile.
#include "base/file.h"
#include "symbols/symbolizer.h"

namespace strata {
namespace {

FileId source_file(ProfileBuilder& builder, const std::string& path) {
  Table<FileId, SourceFile>& files = builder.profile().files;
  uint32_t known = files.size();
  FileId file = builder.file(path);
  if (index_of(file) >= known)
    files[file].checksum = file_checksum(path).value_or(0);
  return file;
}

}  // namespace

void name_location(ProfileBuilder& builder, LocationId location,
                   const std::vector<NamedFrame>& frames) {
  Location& row = builder.profile().locations[location];
  row.frames.clear();
  row.frames.reserve(frames.size());
  for (const NamedFrame& frame : frames) {
    FileId home = source_file(builder, frame.function_file);
    FileId file = frame.file == frame.function_file ? home : source_file(builder, frame.file);
    FunctionId function = builder.function(
        {frame.function, row.module, home, frame.function_line, frame.language, frame.kind});
    row.frames.push_back({function, file, frame.line, frame.inlined});
  }
}

void name_locations(Profile& profile) {
  // A module at a time, so that each file is opened once however many there are.
  Table<ModuleId, std::vector<LocationId>> unnamed(profile.modules.size());
  for (LocationId id : profile.locations.ids()) {
    if (profile.locations[id].frames.empty())
      unnamed[profile.locations[id].module].push_back(id);
  }
  ProfileBuilder builder(profile);
  Symbolizer symbolizer;
  for (ModuleId id : IdRange<ModuleId>{{0}, {profile.modules.size()}}) {
    Module& module = profile.modules[id];
    for (LocationId location : unnamed[id]) {
      name_location(builder, location,
                    symbolizer.resolve(module, profile.locations[location].address));
    }
    if (id != ModuleId::none && !unnamed[id].empty())
      symbolizer.describe(module).copy_to(module);
  }
}

}  // namespace strata
