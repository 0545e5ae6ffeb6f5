// When and where gperftools' HEAPPROFILE and its companions ask for snapshots.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/error.h"

namespace strata {

class DumpSchedule {
 public:
  struct Progress {
    uint64_t allocated = 0;
    uint64_t live = 0;
    uint64_t seconds = 0;
  };

  /// Nothing if HEAPPROFILE is not set. It is taken out of the environment, as gperftools does for
  /// children, so that no profiler in the program writes the same files.
  static Result<std::optional<DumpSchedule>> from_environment();

  /// True once for each snapshot that falls due.
  bool is_due(const Progress& now);

  /// `PREFIX.0001.heap`, and so on.
  std::string next_path();

 private:
  std::string prefix_;
  unsigned count_ = 0;
  Progress interval_;  ///< 0 for never
  Progress last_;
  uint64_t last_freed_ = 0;
  uint64_t freed_interval_ = 0;
};

}  // namespace strata
