// Adds up how the blocks of any number of processes were used, as rows of a profile.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <vector>

#include "collect/heap/tally.h"
#include "collect/heap/thread_counters.h"

namespace strata {

class AccessTally {
 public:
  /// Neighbouring bytes with equal counts.
  struct Run {
    uint64_t end;
    uint64_t count;
  };
  using Runs = std::vector<Run>;

  /// `sums` are the window's. `is_uniform` says that all of the site's blocks have had one size.
  void add(const HeapSite& site, const wire::HeapWindow& window, bool is_uniform,
           const ThreadCounters::Sums& sums);
  void add(const Fault& fault) { faults_.push_back(fault); }

  // Each adds to a profile that has the usual heap metrics.
  void add_uses_to(Profile& profile) const;
  void add_faults_to(Profile& profile) const;

 private:
  struct Figures {
    uint64_t read = 0;
    uint64_t written = 0;
    uint64_t in_read_blocks = 0;
    uint64_t in_used_blocks = 0;
  };
  struct Layout {
    Runs reads;
    Runs writes;
  };

  absl::flat_hash_map<std::pair<StackId, ThreadId>, Figures> figures_;
  absl::flat_hash_map<StackId, Layout> layouts_;
  std::vector<Fault> faults_;
};

}  // namespace strata
