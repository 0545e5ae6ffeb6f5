// Adds up the events that callgrind_annotate reports, by function, by call and by line.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "views/familiar/callgrind_annotate.h"

namespace strata {

/// One cost for each of a profile's metrics. Empty for a line that has none.
using Counts = std::vector<Cost>;

void add_count(Counts& counts, size_t metrics, size_t metric, Cost cost);

/// What went through the calls of one function from one place.
struct CallCounts {
  Counts counts;
  uint64_t calls = 0;
};
using CallsByFunction = std::map<FunctionId, CallCounts>;

struct LineCounts {
  Counts counts;
  CallsByFunction callees;
};

struct EventCounts {
  /// A function's code from one file: what was inlined from a header is a row of its own.
  std::map<std::pair<FunctionId, FileId>, Counts> rows;
  std::map<FunctionId, CallsByFunction> callers;
  std::map<FunctionId, CallsByFunction> callees;
  std::map<FileId, std::map<uint32_t, LineCounts>> lines;
};

/// `metrics` holds positions in the profile's. What `options` do not ask for is left empty.
EventCounts gather_counts(const Profile& profile, const std::set<size_t>& metrics,
                          const CallgrindAnnotateOptions& options);

}  // namespace strata
