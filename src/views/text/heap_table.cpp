#include "views/text/heap_table.h"

#include <algorithm>

#include "analysis/heap_sites.h"
#include "analysis/names.h"
#include "analysis/units.h"
#include "views/text/grid.h"

namespace strata {
namespace {

constexpr size_t usual_rows = 15;

/// The largest share that a site has of anything, so that a leak or a churner has a row too.
double weight(const HeapFigures& site, const HeapFigures& total) {
  return std::max({percent(site.selected, total.selected) * 2, percent(site.peak, total.peak),
                   percent(site.allocations, total.allocations), percent(site.lost, total.lost)});
}

}  // namespace

std::string heap_table(const TextView& view) {
  if (!is_heap_profile(view.profile))
    return "";
  HeapSites heap = heap_sites(view.selection);
  std::vector<const AllocationSite*> shown;
  for (const AllocationSite& site : heap.sites) {
    if (site.figures.allocations > 0 &&
        weight(site.figures, heap.total) >= view.options.threshold.value_or(0.5))
      shown.push_back(&site);
  }
  std::ranges::stable_sort(shown, std::greater(), [&](const AllocationSite* site) {
    return weight(site->figures, heap.total);
  });
  size_t limit = view.options.limit.value_or(usual_rows);
  shown.resize(limit == 0 ? shown.size() : std::min(shown.size(), limit));
  std::ranges::sort(shown);
  if (shown.empty())
    return "";

  Grid grid({{"Peak"},
             {"Allocated", CellKind::number, 2},
             {"Blocks"},
             {"Brief", CellKind::number, 1},
             {heap.is_snapshot ? "Live" : "Leaked"},
             {"Lost"},
             {"Size", CellKind::number, 3},
             {"Lifetime", CellKind::number, 4},
             {"Allocated at", CellKind::name},
             {"", CellKind::aside}});
  auto bytes = [](Cost amount) { return amount == 0 ? "" : format_cost(amount, "bytes"); };
  for (const AllocationSite* site : shown) {
    const auto& [place, figures] = std::tie(site->place, site->figures);
    grid.add(
        {bytes(figures.peak), bytes(figures.allocated), format_count(figures.allocations),
         figures.short_lived == 0 ? "" : format_share(figures.short_lived, figures.allocations),
         bytes(figures.left), bytes(figures.lost), usual_sizes(*site), usual_lifetime(*site),
         brief_place(view.profile, place),
         place.line != 0 ? short_name(view.profile.functions[place.function])
                         : origin(view.profile, place.function)});
  }
  return grid.render(view.style);
}

}  // namespace strata
