#include "cli/loading.h"

#include <filesystem>

#include "base/file.h"
#include "model/builder.h"
#include "store/reader.h"

namespace strata {

Result<Profile> load_profile(const std::string& path, const std::string& /*exe*/) {
  Mapping file = TRY(map_file(path));
  Profile profile = TRY(read_strata_file(file.bytes(), path));
  name_by_address(profile);
  return profile;
}

Result<std::string> newest_profile() {
  namespace fs = std::filesystem;
  std::error_code error;
  std::string newest;
  fs::file_time_type newest_time = fs::file_time_type::min();
  for (const fs::directory_entry& entry : fs::directory_iterator(".", error)) {
    if (entry.path().extension() == ".strata" && entry.last_write_time(error) > newest_time) {
      newest_time = entry.last_write_time(error);
      newest = entry.path().filename();
    }
  }
  if (newest.empty())
    return fail("there is no .strata file here; name a profile, or make one with 'strata record'");
  return newest;
}

}  // namespace strata
