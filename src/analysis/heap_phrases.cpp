#include "analysis/heap_phrases.h"

#include "analysis/names.h"

namespace strata {
namespace {

bool is_importer(const Profile& profile, FunctionId function) {
  return short_name(profile.functions[function]) == "_find_and_load";
}

}  // namespace

std::string place_phrase(const Profile& profile, const StackPlace& where) {
  const Place& place = where.place;
  std::string function = short_name(profile.functions[place.function]);
  std::string from = origin(profile, place.function);
  std::string text =
      place.line == 0
          ? "in " + function + (from.empty() || function.starts_with(from) ? "" : " (" + from + ")")
      : function == "<module>" ? "at " + brief_place(profile, place)
                               : fmt::format("at {} in {}", brief_place(profile, place), function);
  if (where.inside == FunctionId::none)
    return text;
  return is_importer(profile, where.inside)
             ? text + " (by what it imports)"
             : fmt::format("{} (through {})", text, short_name(profile.functions[where.inside]));
}

std::string site_phrase(const Profile& profile, const AllocationSite& site,
                        Cost HeapFigures::*figure) {
  Cost all = site.figures.*figure;
  auto by_figure = [&](const auto& entry) { return entry.second.*figure; };
  auto inside = std::ranges::max_element(site.inside, {}, by_figure);
  std::string text = place_phrase(
      profile, {site.place, by_figure(*inside) > all / 2 ? inside->first : FunctionId::none});
  if (auto caller = std::ranges::max_element(site.callers, {}, by_figure);
      caller->first && by_figure(*caller) > all / 2)
    text += fmt::format(", {}called from {}", by_figure(*caller) < 0.9 * all ? "mostly " : "",
                        brief_place(profile, caller->first));
  return text;
}

bool comes_from_import(const Profile& profile, const AllocationSite& site,
                       Cost HeapFigures::*figure) {
  return std::ranges::any_of(site.inside, [&](const auto& entry) {
    return is_importer(profile, entry.first) && entry.second.*figure > site.figures.*figure / 2;
  });
}

}  // namespace strata
