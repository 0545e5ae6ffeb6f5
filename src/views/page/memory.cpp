#include "views/page/memory.h"

#include <algorithm>
#include <map>
#include <set>

#include "analysis/heap_phrases.h"

namespace strata::page {
namespace {

Json curves_json(const Profile& profile) {
  std::map<std::string, std::pair<Numbers, Numbers>> points;
  for (const Level& level : profile.levels) {
    if (level.unit == "bytes") {
      points[level.name].first.add(static_cast<double>(level.time));
      points[level.name].second.add(static_cast<double>(level.value));
    }
  }
  std::vector<Json> curves;
  curves.reserve(points.size());
  for (const auto& [name, columns] : points)
    curves.push_back(object({{"name", quoted(name)},
                             {"nanoseconds", columns.first.json()},
                             {"bytes", columns.second.json()}}));
  return list(curves);
}

Json buckets_json(const std::vector<Bucket>& buckets) {
  Columns columns({{"low"}, {"high"}, {"count"}});
  for (const Bucket& bucket : buckets)
    columns.add(bucket.low, bucket.high, bucket.count);
  return columns.json();
}

/// Of the size that most of the site's bytes come in.
std::vector<Bucket> uses_by_offset(const AllocationSite& site) {
  auto usual = std::ranges::max_element(site.layouts, {}, [](const auto& entry) {
    return entry.second.blocks * entry.second.size();
  });
  std::vector<Bucket> buckets;
  if (usual == site.layouts.end())
    return buckets;
  for (const ByteRange& range : usual->second.ranges()) {
    buckets.push_back({static_cast<int64_t>(range.first), static_cast<int64_t>(range.last),
                       range.reads + range.writes});
  }
  return buckets;
}

/// Those that lead by any figure that the page can sort by.
std::set<const AllocationSite*> leading(const HeapSites& heap) {
  constexpr size_t most = 100;
  std::vector<const AllocationSite*> all;
  for (const AllocationSite& site : heap.sites) {
    if (site.figures.allocations > 0)
      all.push_back(&site);
  }
  std::set<const AllocationSite*> chosen;
  for (auto figure : {&HeapFigures::peak, &HeapFigures::allocated, &HeapFigures::allocations,
                      &HeapFigures::short_lived, &HeapFigures::left, &HeapFigures::lost,
                      &HeapFigures::never_read, &HeapFigures::never_used}) {
    auto end = all.begin() + static_cast<ptrdiff_t>(std::min(most, all.size()));
    std::ranges::partial_sort(all, end, std::greater(),
                              [&](const AllocationSite* site) { return site->figures.*figure; });
    chosen.insert(all.begin(), end);
  }
  return chosen;
}

}  // namespace

Json memory_json(const Selection& selection, Numberings& numbers) {
  if (!is_heap_profile(selection.profile))
    return "null";
  HeapSites heap = heap_sites(selection);
  std::vector<Json> sites;
  for (const AllocationSite* site : leading(heap)) {
    const HeapFigures& figures = site->figures;
    sites.push_back(object({{"place", quoted(brief_place(selection.profile, site->place))},
                            {"function", number(numbers.functions.take(site->place.function))},
                            {"peak", number(figures.peak)},
                            {"allocated", number(figures.allocated)},
                            {"blocks", number(figures.allocations)},
                            {"shortLived", number(figures.short_lived)},
                            {"left", number(figures.left)},
                            {"lost", number(figures.lost)},
                            {"neverRead", number(figures.never_read)},
                            {"neverUsed", number(figures.never_used)},
                            {"offsets", buckets_json(uses_by_offset(*site))},
                            {"sizes", buckets_json(site->sizes)},
                            {"lifetimes", buckets_json(site->lifetimes)}}));
  }
  return object({{"curves", curves_json(selection.profile)},
                 {"snapshot", boolean(heap.is_snapshot)},
                 {"knowsUse", boolean(heap.knows_use)},
                 {"sites", list(sites)}});
}

}  // namespace strata::page
