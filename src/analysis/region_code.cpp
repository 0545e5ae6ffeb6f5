#include "analysis/region_code.h"

#include <algorithm>
#include <map>

#include "analysis/largest.h"

namespace strata {
namespace {

/// Whether each stack lies below one of `openers`.
Table<StackId, bool> below(const Profile& profile, const std::vector<StackId>& openers) {
  Table<StackId, bool> opens(profile.stacks.size());
  for (StackId opener : openers)
    opens[opener] = opener != StackId::root;
  Table<StackId, bool> result(profile.stacks.size());
  for (StackId id : profile.stacks.ids()) {
    StackId parent = profile.stacks[id].parent;
    result[id] = opens[parent] || result[parent];
  }
  return result;
}

template <class KeyOf>
auto largest_by(const std::vector<Charge>& all, KeyOf key_of) {
  std::map<decltype(key_of(Charge{})), Cost> sums;
  for (const Charge& charge : all)
    sums[key_of(charge)] += charge.cost;
  return largest(sums);
}

/// The costliest line of the costliest function, once each sample has been weighed.
template <class Weigh>
BusyCode costliest(const Selection& selection, Cost amount, Weigh weigh) {
  Metric weighed{.name = selection.metric.name, .unit = selection.metric.unit};
  for (size_t row = 0; row < selection.metric.samples.costs.size(); ++row)
    weighed.samples.add(row, selection.metric.samples[row] * weigh(selection.profile.samples[row]));
  std::vector<Charge> all = charges(selection.with(weighed));
  std::erase_if(
      all, [](const Charge& charge) { return !charge.place || charge.chore == Chore::spinning; });
  auto [function, cost] =
      largest_by(all, [](const Charge& charge) { return charge.place.function; });
  if (cost < amount / 5)
    return {};
  std::erase_if(all, [function = function](const Charge& charge) {
    return charge.place.function != function;
  });
  auto [caller, part] = largest_by(all, [](const Charge& charge) { return charge.caller; });
  return {largest_by(all, [](const Charge& charge) { return charge.place; }).first,
          part > cost / 2 ? caller : Place{}};
}

}  // namespace

BusyCode extra_work(const Selection& selection, const Region& region, RegionThread thread,
                    Cost amount) {
  const Profile& profile = selection.profile;
  Table<StackId, bool> inside = below(profile, region.openers);
  if (thread.member < 0)
    return costliest(selection, amount, [&](const Sample& sample) { return inside[sample.stack]; });

  Table<ThreadId, bool> is_culprit(profile.threads.size());
  for (const RegionPart& part : profile.region_parts) {
    if (RegionThread{profile.threads[part.thread].process, static_cast<int32_t>(part.member)} ==
            thread &&
        std::ranges::binary_search(region.openers, part.opener))
      is_culprit[part.thread] = true;
  }
  double others = std::max(region.team, 2U) - 1;
  return costliest(selection, amount, [&](const Sample& sample) {
    if (!inside[sample.stack] || profile.threads[sample.thread].process != thread.process)
      return 0.0;
    return is_culprit[sample.thread] ? 1 : -1 / others;
  });
}

BusyCode serial_work(const Selection& selection, Cost amount) {
  const Profile& profile = selection.profile;
  std::vector<StackId> openers;
  Table<ThreadId, bool> opens(profile.threads.size());
  for (const RegionPart& part : profile.region_parts) {
    if (part.member == 0 && part.level == 0) {
      openers.push_back(part.opener);
      opens[part.thread] = true;
    }
  }
  Table<StackId, bool> inside = below(profile, openers);
  return costliest(selection, amount, [&](const Sample& sample) {
    return opens[sample.thread] && !inside[sample.stack];
  });
}

}  // namespace strata
