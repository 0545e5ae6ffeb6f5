#include "formats/perf/event_metrics.h"

#include <algorithm>

#include "formats/common/frames.h"
#include "formats/common/limits.h"
#include "formats/common/malformed.h"

namespace strata::formats {
namespace {

void rebase_times(Profile& profile) {
  int64_t first = INT64_MAX;
  for (const Sample& sample : profile.samples)
    first = sample.time == no_time ? first : std::min(first, sample.time);
  for (Sample& sample : profile.samples) {
    if (sample.time != no_time)
      sample.time -= first;
    profile.run.duration = std::max(profile.run.duration, sample.time);
  }
}

}  // namespace

void EventMetrics::add(size_t event, const Sample& sample, std::optional<uint64_t> period) {
  if (event >= events_.size())
    events_.resize(event + 1);
  if (events_[event].samples.empty() && ++sampled_events_ >= limits::metrics / 2)
    reject("there are samples of more events than the limit of {}", limits::metrics / 2 - 1);
  std::vector<Sample>& samples = builder_.profile().samples;
  size_t row = samples.size();
  if (sample.time < 0)
    row = builder_.sample(sample.stack, sample.thread);
  else
    samples.push_back({sample.stack, sample.thread, 0, sample.time});
  add_count(samples[row].count, 1);
  events_[event].samples.add(row, 1);
  if (period)
    events_[event].periods.add(row, static_cast<Cost>(*period));
}

void EventMetrics::finish(const std::vector<std::string>& names) {
  Profile& profile = builder_.profile();
  auto add = [&](std::string_view name, std::string_view unit, const Column& column) {
    Column& sum = profile.metrics[add_metric(builder_, name, unit)].samples;
    for (size_t row = column.costs.size(); row-- > 0;)
      sum.add(row, column.costs[row]);
  };
  std::string sampled;
  for (size_t i = 0; i < events_.size(); ++i) {
    const Event& event = events_[i];
    std::string_view name = names[i].empty() ? "period" : std::string_view(names[i]);
    bool clock = name.starts_with("cpu-clock") || name.starts_with("task-clock");
    if (!event.periods.empty())
      add(name, clock ? "nanoseconds" : "count", event.periods);
    if (!event.samples.empty() && sampled_events_ > 1)
      add(fmt::format("samples:{}", name), "count", event.samples);
    if (!event.samples.empty() && !names[i].empty())
      sampled += (sampled.empty() ? "samples of " : ", ") + names[i];
  }
  add("samples", "count", {});
  for (const Event& event : events_)
    add("samples", "count", event.samples);
  profile.run.method = sampled;
  rebase_times(profile);
}

}  // namespace strata::formats
