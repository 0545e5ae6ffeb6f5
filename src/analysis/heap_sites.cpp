#include "analysis/heap_sites.h"

#include <re2/re2.h>

#include <algorithm>
#include <bit>

#include "analysis/names.h"
#include "analysis/ownership.h"
#include "analysis/plumbing.h"
#include "analysis/units.h"

namespace strata {
namespace {

using Figure = Cost HeapFigures::*;

constexpr std::pair<std::string_view, Figure> metric_figures[] = {
    {"peak", &HeapFigures::peak},
    {"allocated", &HeapFigures::allocated},
    {"allocations", &HeapFigures::allocations},
    {"short-lived", &HeapFigures::short_lived},
    {"leaked", &HeapFigures::left},
    {"leaked-blocks", &HeapFigures::left_blocks},
    {"lost", &HeapFigures::lost},
    {"lost-blocks", &HeapFigures::lost_blocks},
    {"regrown", &HeapFigures::regrown},
    {"copied", &HeapFigures::copied},
    {"mapped-peak", &HeapFigures::mapped_peak},
    {"read", &HeapFigures::read},
    {"written", &HeapFigures::written},
    {"never-read", &HeapFigures::never_read},
    {"never-used", &HeapFigures::never_used}};

/// Who is to answer for a stack. The frames are the profile's own.
struct Trail {
  const SourceFrame* place = nullptr;
  const SourceFrame* caller = nullptr;
  const SourceFrame* python = nullptr;
  FunctionId inside{};
  uint8_t rank = 0;  ///< of `place`
  bool is_in_wrapper = false;
};

/// Whether the name is that of a function that only passes requests on to the allocator. The user's
/// own must have one of the customary names, since `grow_by_realloc` does real work.
bool is_wrapper_name(const std::string& name, bool is_own) {
  static const RE2 customary(
      "(?i)(x|e|z|g_|(my|safe|checked|must|mem)_?)(m|c|re)alloc0?|(x|e|z|g_|my_?)strn?dup|(re)?"
      "palloc0?");
  static const RE2 of_library("(?i).*((m|c|re|z)alloc|strn?dup)(_?(raw|zero|nn|n|array|\\d+))*");
  return RE2::FullMatch(name, customary) || (!is_own && RE2::FullMatch(name, of_library));
}

Place place_of(const SourceFrame* frame) {
  return frame ? Place{frame->function, frame->file, frame->line} : Place{};
}

class Trails {
 public:
  explicit Trails(const Profile& profile)
      : profile_(profile),
        roles_(roles(profile)),
        ranks_(profile.functions.size()),
        wrappers_(profile.functions.size()),
        trails_(profile.stacks.size()) {
    Table<FunctionId, bool> own = own_functions(profile);
    for (FunctionId id : profile.functions.ids()) {
      ranks_[id] = own[id] ? own_code : rank_of_library(id);
      wrappers_[id] =
          roles_[id] == Role::native && is_wrapper_name(short_name(profile.functions[id]), own[id]);
    }
    for (StackId id : profile.stacks.ids()) {
      const StackNode& node = profile.stacks[id];
      trails_[id] = trails_[node.parent];
      for (const SourceFrame& frame : profile.locations[node.location].frames)
        enter(trails_[id], frame);
    }
  }

  const Trail& operator[](StackId stack) const { return trails_[stack]; }

 private:
  enum Rank : uint8_t { runtime, library, python_library, own_code };

  Rank rank_of_library(FunctionId id) const {
    const Function& function = profile_.functions[id];
    if (roles_[id] == Role::python)
      return function.name.starts_with("_call_with_frames_removed") ? runtime : python_library;
    bool is_runtime = roles_[id] != Role::native || function.name == "_start" ||
                      function.name.starts_with("std::") || function.kind == FunctionKind::cut ||
                      is_c_library(profile_.modules[function.module].path);
    return is_runtime ? runtime : library;
  }

  void enter(Trail& trail, const SourceFrame& frame) const {
    const Function& function = profile_.functions[frame.function];
    Role role = roles_[frame.function];
    trail.is_in_wrapper = (wrappers_[frame.function] && trail.rank != runtime) ||
                          (trail.is_in_wrapper && function.kind == FunctionKind::unnamed);
    if (ranks_[frame.function] < trail.rank || trail.is_in_wrapper) {
      bool has_name =
          function.kind == FunctionKind::named || function.kind == FunctionKind::builtin;
      if (trail.inside == FunctionId::none && has_name && role != Role::plumbing &&
          role != Role::service)
        trail.inside = frame.function;
      return;
    }
    if (role != Role::python && trail.python)
      trail.caller = trail.python;
    else if (trail.rank != ranks_[frame.function])
      trail.caller = nullptr;
    else if (trail.place && trail.place->function != frame.function)
      trail.caller = trail.place;
    trail.place = &frame;
    trail.python = role == Role::python ? &frame : trail.python;
    trail.rank = ranks_[frame.function];
    trail.inside = FunctionId::none;
  }

  const Profile& profile_;
  Table<FunctionId, Role> roles_;
  Table<FunctionId, Rank> ranks_;
  Table<FunctionId, bool> wrappers_;
  Table<StackId, Trail> trails_;
};

/// Buckets of one class overlap or lie close; those of different classes never overlap.
void add_buckets(std::vector<Bucket>& all, const std::vector<Bucket>& more, auto class_of) {
  for (const Bucket& bucket : more) {
    auto same = std::ranges::lower_bound(all, class_of(bucket), {}, class_of);
    if (same == all.end() || class_of(*same) != class_of(bucket)) {
      all.insert(same, bucket);
      continue;
    }
    *same = {std::min(same->low, bucket.low), std::max(same->high, bucket.high),
             same->count + bucket.count};
  }
}

void add_distribution(AllocationSite& site, const Distribution& spread) {
  auto power_of_four = [](const Bucket& bucket) {
    return (std::bit_width(
                static_cast<uint64_t>(std::clamp<int64_t>(bucket.low, 16, 1 << 26) - 1)) +
            1) /
           2;
  };
  if (spread.name == "size")
    add_buckets(site.sizes, spread.buckets, power_of_four);
  if (spread.name == "lifetime")
    add_buckets(site.lifetimes, spread.buckets, [](const Bucket& bucket) { return bucket.low; });
  if (spread.name == "growth-chain" && !spread.buckets.empty())
    site.longest_chain = std::max(site.longest_chain, spread.buckets.back().high);
}

/// The bucket within which the first `count` values end.
const Bucket* bucket_at(const std::vector<Bucket>& buckets, double count) {
  for (const Bucket& bucket : buckets) {
    count -= static_cast<double>(bucket.count);
    if (count <= 0)
      return &bucket;
  }
  return nullptr;
}

double count_of(const std::vector<Bucket>& buckets) {
  double count = 0;
  for (const Bucket& bucket : buckets)
    count += static_cast<double>(bucket.count);
  return count;
}

}  // namespace

bool is_heap_profile(const Profile& profile) {
  return profile.run.tool == "heap" && find_metric(profile, "allocations");
}

HeapFigures& HeapFigures::operator+=(const HeapFigures& other) {
  for (const auto& [name, figure] : metric_figures)
    this->*figure += other.*figure;
  selected += other.selected;
  return *this;
}

HeapSites heap_sites(const Selection& selection) {
  const Profile& profile = selection.profile;
  HeapSites result{.is_snapshot = !find_metric(profile, "leaked"),
                   .knows_lost = find_metric(profile, "lost") != nullptr,
                   .knows_use = find_metric(profile, "never-used") != nullptr};
  std::vector<std::pair<const Column*, Figure>> columns = {
      {&selection.metric.samples, &HeapFigures::selected}};
  for (auto [name, figure] : metric_figures) {
    if (result.is_snapshot && name.starts_with("leaked"))
      name = name == "leaked" ? "live" : "live-blocks";
    if (const Metric* metric = find_metric(profile, name))
      columns.emplace_back(&metric->samples, figure);
  }

  Trails trails(profile);
  std::map<Place, size_t> index_of;
  Table<StackId, size_t> site_of(profile.stacks.size(), SIZE_MAX);
  for (size_t row = 0; row < profile.samples.size(); ++row) {
    HeapFigures figures;
    for (auto [column, figure] : columns)
      figures.*figure = (*column)[row];
    if (figures.allocations == 0 && figures.mapped_peak == 0 && figures.selected == 0)
      continue;
    const Trail& trail = trails[profile.samples[row].stack];
    auto [entry, is_new] = index_of.try_emplace(place_of(trail.place), result.sites.size());
    if (is_new)
      result.sites.push_back({entry->first});
    AllocationSite& site = result.sites[site_of[profile.samples[row].stack] = entry->second];
    for (HeapFigures* sum : {&result.total, &site.figures, &site.callers[place_of(trail.caller)],
                             &site.inside[trail.inside]})
      *sum += figures;
  }
  for (const Distribution& spread : profile.distributions) {
    if (site_of[spread.stack] == SIZE_MAX)
      continue;
    add_distribution(result.sites[site_of[spread.stack]], spread);
    if (result.knows_use)
      add_to_layouts(result.sites[site_of[spread.stack]].layouts, spread);
  }
  std::ranges::stable_sort(result.sites, std::greater(), [](const AllocationSite& site) {
    return std::pair(site.figures.selected, site.figures.allocated);
  });
  return result;
}

std::vector<StackPlace> places_of(const Profile& profile, const std::vector<StackId>& stacks) {
  Trails trails(profile);
  std::vector<StackPlace> places;
  places.reserve(stacks.size());
  for (StackId stack : stacks)
    places.push_back({place_of(trails[stack].place), trails[stack].inside});
  return places;
}

std::string usual_sizes(const AllocationSite& site) {
  const Bucket* low = bucket_at(site.sizes, 0.02 * count_of(site.sizes));
  const Bucket* high = bucket_at(site.sizes, 0.98 * count_of(site.sizes));
  if (!low || !high)
    return "";
  std::string from = format_cost(static_cast<Cost>(low->low), "bytes");
  std::string to = format_cost(static_cast<Cost>(high->high), "bytes");
  return from == to ? from : fmt::format("{} to {}", from, to);
}

std::string usual_lifetime(const AllocationSite& site) {
  if (site.figures.allocations == 0)
    return "";
  const Bucket* middle =
      bucket_at(site.lifetimes, (count_of(site.lifetimes) + site.figures.left_blocks) / 2);
  if (!middle)
    return site.figures.left_blocks > 0 ? "not freed" : "";
  constexpr int64_t second = 1'000'000'000;
  if (middle->low >= second)
    return "over 1 s";
  int64_t limit = middle->high + 1;
  for (const char* unit : {"ns", "µs", "ms"}) {
    if (limit < 1000)
      return fmt::format("under {} {}", limit, unit);
    limit /= 1000;
  }
  return fmt::format("under {} s", limit);
}

const Level* highest_level(const Profile& profile, std::string_view name) {
  const Level* highest = nullptr;
  for (const Level& level : profile.levels) {
    if (level.name == name && (!highest || level.value > highest->value))
      highest = &level;
  }
  return highest;
}

}  // namespace strata
