// Turns perf's samples into rows: each event's periods are a metric, and so are its samples.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/builder.h"

namespace strata::formats {

class EventMetrics {
 public:
  explicit EventMetrics(ProfileBuilder& builder) : builder_(builder) {}

  /// `sample.time` may be on any clock; `finish` makes it relative to the first sample.
  void add(size_t event, const Sample& sample, std::optional<uint64_t> period);

  /// `names` has an entry for each event.
  void finish(const std::vector<std::string>& names);

 private:
  struct Event {
    Column periods;
    Column samples;
  };

  ProfileBuilder& builder_;
  std::vector<Event> events_;
  size_t sampled_events_ = 0;
};

}  // namespace strata::formats
