// callgrind_annotate's report: totals, functions and annotated source.
#pragma once

#include <string>
#include <vector>

#include "base/error.h"
#include "model/profile.h"

namespace strata {

struct CallgrindAnnotateOptions {
  std::string file;  ///< the profile's path, for the heading
  std::vector<std::string> show;
  std::vector<std::string> sort;  ///< each `EVENT` or `EVENT:THRESHOLD`
  double threshold = 99;
  bool inclusive = false;
  bool callers = false;
  bool callees = false;
  bool percentages = true;
  bool automatic = true;  ///< annotate the files of the functions that are listed
  uint32_t context = 8;
  std::vector<std::string> directories;
  std::vector<std::string> sources;  ///< files to annotate in any case
};

Result<std::string> callgrind_annotate_report(const Profile& profile,
                                              const CallgrindAnnotateOptions& options);

}  // namespace strata
