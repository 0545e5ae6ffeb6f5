#include "analysis/heap_findings.h"

#include <algorithm>
#include <span>

#include "analysis/heap_sites.h"
#include "analysis/names.h"
#include "analysis/ownership.h"
#include "analysis/units.h"

namespace strata {
namespace {

using Figure = Cost HeapFigures::*;

// Less than these is not worth the user's time.
constexpr Cost notable_bytes = 256 << 10;
constexpr Cost notable_count = 1000;
constexpr int64_t notable_chain = 4;

std::string bytes(Cost amount) { return format_cost(amount, "bytes"); }

class HeapAnswers {
 public:
  explicit HeapAnswers(const Selection& selection)
      : profile_(selection.profile),
        metric_(selection.metric),
        heap_(heap_sites(selection)),
        own_(own_functions(profile_)) {}

  std::vector<Finding> list() {
    if (heap_.is_snapshot)
      live();
    leaks();
    peak();
    if (!heap_.is_snapshot)
      held();
    churn();
    growth();
    volume();
    mappings();
    if (heap_.knows_lost && heap_.total.lost_blocks == 0)
      found_.push_back(
          {"no-leak",
           heap_.total.left == 0
               ? "Every block was freed"
               : fmt::format("Nothing is lost: all {} still allocated at exit could be reached",
                             bytes(heap_.total.left))});
    return std::move(found_);
  }

 private:
  /// At most `most` sites, the dearest first, that have some of the amount and `least` of the
  /// total.
  template <class Amount>
  std::vector<const AllocationSite*> top(Amount amount, size_t most, double least) const {
    auto of = [&](const AllocationSite* site) { return std::invoke(amount, site->figures); };
    std::vector<const AllocationSite*> sites;
    for (const AllocationSite& site : heap_.sites) {
      if (of(&site) > 0 && of(&site) >= least * std::invoke(amount, heap_.total))
        sites.push_back(&site);
    }
    std::ranges::stable_sort(sites, std::greater(), of);
    sites.resize(std::min(sites.size(), most));
    return sites;
  }

  void add(const char* kind, std::string text, const AllocationSite& site) {
    found_.push_back(
        {kind, std::move(text), site.place.function, site.place.file, site.place.line});
  }

  std::string name(FunctionId function) const { return short_name(profile_.functions[function]); }
  bool is_python(const AllocationSite& site) const {
    return profile_.functions[site.place.function].language == Language::python;
  }

  /// `at mesh.cpp:11 in Mesh::add (in std::vector::push_back), called from solve.py:4`.
  std::string at(const AllocationSite& site, Figure figure) const {
    const Place& place = site.place;
    std::string function = name(place.function);
    std::string from = origin(profile_, place.function);
    std::string text =
        place.line == 0 ? "in " + function +
                              (from.empty() || function.starts_with(from) ? "" : " (" + from + ")")
        : function == "<module>"
            ? "at " + brief_place(profile_, place)
            : fmt::format("at {} in {}", brief_place(profile_, place), function);
    Cost all = site.figures.*figure;
    auto by_figure = [&](const auto& entry) { return entry.second.*figure; };
    if (auto inside = std::ranges::max_element(site.inside, {}, by_figure);
        inside->first != FunctionId::none && by_figure(*inside) > all / 2)
      text += is_importer(inside->first) ? " (by what it imports)"
                                         : fmt::format(" (through {})", name(inside->first));
    if (auto caller = std::ranges::max_element(site.callers, {}, by_figure);
        caller->first && by_figure(*caller) > all / 2)
      text += fmt::format(", {}called from {}", by_figure(*caller) < 0.9 * all ? "mostly " : "",
                          brief_place(profile_, caller->first));
    return text;
  }

  /// Whether the figure comes from importing libraries, which no change to the line would help.
  bool is_import(const AllocationSite& site, Figure figure) const {
    return std::ranges::any_of(site.inside, [&](const auto& entry) {
      return is_importer(entry.first) && entry.second.*figure > site.figures.*figure / 2;
    });
  }
  bool is_importer(FunctionId function) const { return name(function) == "_find_and_load"; }

  void live() {
    for (const AllocationSite* site : top(&HeapFigures::left, 2, 0.1)) {
      add("live",
          fmt::format("{} of the {} in use is {} allocated {}",
                      format_share(site->figures.left, heap_.total.left), bytes(heap_.total.left),
                      plural(site->figures.left_blocks, "block"), at(*site, &HeapFigures::left)),
          *site);
    }
  }

  void leaks() {
    constexpr size_t most = 3;
    auto sites =
        top([](const HeapFigures& all) { return all.lost + all.lost_blocks / 1e9; }, SIZE_MAX, 0);
    Cost rest = heap_.total.lost;
    for (const AllocationSite* site : std::span(sites).first(std::min(most, sites.size()))) {
      const HeapFigures& figures = site->figures;
      rest -= figures.lost;
      std::string blocks = figures.lost_blocks == figures.allocations
                               ? plural(figures.lost_blocks, "block")
                               : fmt::format("{} of the {}", format_count(figures.lost_blocks),
                                             plural(figures.allocations, "block"));
      const char* remedy =
          is_import(*site, &HeapFigures::lost) ? "that happens once, and is the library's to mend"
          : !own_[site->place.function]        ? "look for a missing call that releases them"
          : is_python(*site)                   ? "native code there misses a free or a Py_DECREF"
          : figures.lost_blocks < figures.allocations ? "free them on every path"
          : figures.lost_blocks == 1                  ? "free it"
                                                      : "free them";
      add("leak",
          fmt::format("{} is lost: nothing points to {} allocated {}; {}", bytes(figures.lost),
                      blocks, at(*site, &HeapFigures::lost), remedy),
          *site);
    }
    if (sites.size() > most)
      found_.push_back({"leak", fmt::format("{} more is lost at {}; see --metric lost", bytes(rest),
                                            plural(sites.size() - most, "other place"))});
  }

  void peak() {
    auto sites = top(&HeapFigures::peak, 2, 0);
    if (sites.empty() || (heap_.is_snapshot && heap_.total.peak < 1.1 * heap_.total.left))
      return;
    const Level* highest = highest_level(profile_, "heap");
    bool is_one_moment = highest && static_cast<Cost>(highest->value) == heap_.total.peak;
    auto part = [&](const AllocationSite& site) {
      return fmt::format("{} of it is allocated {}",
                         format_share(site.figures.peak, heap_.total.peak),
                         at(site, &HeapFigures::peak));
    };
    std::string text = fmt::format(
        "The heap peaks at {}{}; {}", bytes(heap_.total.peak),
        is_one_moment ? ", after " + format_cost(static_cast<Cost>(highest->time), "nanoseconds")
                      : "",
        part(*sites[0]));
    add("peak", text, *sites[0]);
    if (sites.size() > 1 &&
        sites[1]->figures.peak >= std::max(0.2 * heap_.total.peak, notable_bytes))
      add("peak", "Another " + part(*sites[1]), *sites[1]);
  }

  void held() {
    auto kept = [](const HeapFigures& figures) { return figures.left - figures.lost; };
    for (const AllocationSite* site : top(kept, 1, 0.1)) {
      if (kept(site->figures) < std::max(notable_bytes, 0.05 * heap_.total.peak))
        return;
      add("held",
          fmt::format("{} in {} allocated {} is still {}", bytes(kept(site->figures)),
                      plural(site->figures.left_blocks - site->figures.lost_blocks, "block"),
                      at(*site, &HeapFigures::left),
                      heap_.knows_lost
                          ? "reachable at exit, like a cache; if it grows with the run, bound it"
                          : "in use at the end; if it grows with the run, free or bound it"),
          *site);
    }
  }

  static bool grows(const AllocationSite& site) {
    return site.longest_chain >= notable_chain &&
           site.figures.regrown >= site.figures.allocations / 3;
  }

  void churn() {
    for (const AllocationSite* site : top(&HeapFigures::short_lived, 2, 0.15)) {
      Cost count = site->figures.short_lived;
      if (count < notable_count || count < 0.05 * heap_.total.allocations || grows(*site) ||
          is_import(*site, &HeapFigures::short_lived))
        continue;
      std::string sizes = usual_sizes(*site);
      add("churn",
          fmt::format("{} of all allocations are short-lived: {}{} {}; {}",
                      format_share(count, heap_.total.allocations), plural(count, "block"),
                      sizes.empty() ? "" : " of " + sizes, at(*site, &HeapFigures::short_lived),
                      is_python(*site) ? "reuse the objects, or work in place"
                                       : "reuse one buffer, or keep it on the stack"),
          *site);
    }
  }

  void growth() {
    // An allocation costs about as much as copying this many bytes.
    constexpr Cost allocation_bytes = 256;
    auto effort = [](const HeapFigures& all) {
      return all.copied + all.regrown * allocation_bytes;
    };
    for (const AllocationSite* site : top(effort, 2, 0.15)) {
      const HeapFigures& figures = site->figures;
      if (site->longest_chain < notable_chain ||
          effort(figures) <
              std::max(notable_bytes, 0.02 * heap_.total.allocations * allocation_bytes))
        continue;
      std::string copying = figures.copied > 0 ? " and moving " + bytes(figures.copied) : "";
      add("growth",
          fmt::format("Blocks {} grow in up to {}{} steps, reallocating {}{}; {}",
                      at(*site, &HeapFigures::regrown), site->longest_chain,
                      site->longest_chain == 255 ? " or more" : "", plural(figures.regrown, "time"),
                      copying,
                      is_python(*site) ? "reserve the final size, or build it in one step"
                                       : "reserve the final size first"),
          *site);
    }
  }

  /// Only for those who ask about it.
  void volume() {
    if (metric_.name != "allocated" && metric_.name != "allocations" && metric_.name != "leaked")
      return;
    for (const AllocationSite* site : top(&HeapFigures::selected, 1, 0)) {
      add("volume",
          fmt::format("{} of {} are allocated {}",
                      format_share(site->figures.selected, heap_.total.selected),
                      metric_.name == "allocations" ? "the blocks"
                      : metric_.name == "leaked"    ? "the bytes left at exit"
                                                    : "all bytes",
                      at(*site, &HeapFigures::selected)),
          *site);
    }
  }

  void mappings() {
    for (const AllocationSite* site : top(&HeapFigures::mapped_peak, 1, 0)) {
      if (heap_.total.mapped_peak < std::max(4 * notable_bytes, 0.25 * heap_.total.peak))
        return;
      add("mapped",
          fmt::format("Apart from the heap, anonymous mappings peak at {}; {} of that is mapped {}",
                      bytes(heap_.total.mapped_peak),
                      format_share(site->figures.mapped_peak, heap_.total.mapped_peak),
                      at(*site, &HeapFigures::mapped_peak)),
          *site);
    }
  }

  const Profile& profile_;
  const Metric& metric_;
  HeapSites heap_;
  Table<FunctionId, bool> own_;
  std::vector<Finding> found_;
};

std::string_view kind_about(std::string_view metric) {
  if (metric == "allocated" || metric == "allocations")
    return "volume";
  if (metric == "short-lived")
    return "churn";
  if (metric == "regrown" || metric == "copied")
    return "growth";
  return metric.starts_with("mapped") ? "mapped" : "";
}

}  // namespace

std::vector<Finding> heap_findings(const Selection& selection) {
  std::vector<Finding> found = HeapAnswers(selection).list();
  std::ranges::stable_partition(found, [&](const Finding& finding) {
    return finding.kind == kind_about(selection.metric.name);
  });
  return found;
}

}  // namespace strata
