// A heap profile by the line that asked for the memory, with all its figures side by side.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "analysis/blame.h"

namespace strata {

/// Whether `strata heap` made it.
bool is_heap_profile(const Profile& profile);

/// In a snapshot, `left` is what is live; else what was leaked.
struct HeapFigures {
  Cost peak = 0;
  Cost allocated = 0;
  Cost allocations = 0;
  Cost short_lived = 0;
  Cost left = 0;
  Cost left_blocks = 0;
  Cost lost = 0;
  Cost lost_blocks = 0;
  Cost regrown = 0;
  Cost copied = 0;
  Cost mapped_peak = 0;
  Cost selected = 0;  ///< by the selection's metric

  HeapFigures& operator+=(const HeapFigures& other);
};

struct AllocationSite {
  /// The innermost line of the user's own code, or else the innermost function outside the C
  /// library and the interpreter.
  Place place;
  HeapFigures figures;
  /// By what led there: the nearest Python line, or else the calling line.
  std::map<Place, HeapFigures> callers;
  std::map<FunctionId, HeapFigures> inside;  ///< by the library function that `place` called
  std::vector<Bucket> sizes;                 ///< in order
  std::vector<Bucket> lifetimes;             ///< of the blocks that were freed
  int64_t longest_chain = 0;
};

struct HeapSites {
  std::vector<AllocationSite> sites;  ///< the dearest by the selection's metric first
  HeapFigures total;
  bool is_snapshot = false;
  bool knows_lost = false;
};

HeapSites heap_sites(const Selection& selection);

/// `48 B` or `16 B-4.0 KiB`: the sizes of all but the rarest of its blocks.
std::string usual_sizes(const AllocationSite& site);

/// `<10 µs`: how long half of its blocks lived; `to the end` if most were never freed.
std::string usual_lifetime(const AllocationSite& site);

/// `mesh.cpp:11`, or the function's name where there is no line.
std::string brief_place(const Profile& profile, const Place& place);

/// The highest point of the curve of that name, or null.
const Level* highest_level(const Profile& profile, std::string_view name);

}  // namespace strata
