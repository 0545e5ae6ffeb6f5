// Follows each wait back, through ranks that were late because they waited, to its first cause.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "analysis/mpi/series.h"
#include "analysis/mpi/waits.h"

namespace strata {

enum class DelayId : uint32_t { none };

/// A rank's coming late to one call site, by its own doing.
struct Lateness {
  int32_t rank = -1;
  SiteId site{};
};

/// Why one wait happened.
struct Origin {
  struct Part {
    DelayId delay{};
    float share = 0;
  };
  int64_t since = 0;  ///< when the two ranks were last in step
  Part direct;        ///< the late rank's own part
  /// What the late rank had waited for itself since then: the largest, scaled to stand for all.
  std::array<Part, 3> inherited;

  DelayId main() const {
    return direct.share >= inherited[0].share ? direct.delay : inherited[0].delay;
  }
};

struct Chains {
  Table<DelayId, Lateness> delays;
  std::vector<Origin> origins;  ///< beside `Waits::list`; each one's shares add up to 1
  Table<ThreadId, Series<uint32_t>> waits_of;  ///< positions in `Waits::list`
};

Chains follow_chains(const Trace& trace, const Waits& waits);

}  // namespace strata
