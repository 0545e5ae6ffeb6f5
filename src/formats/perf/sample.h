// Decodes the records whose layout depends on what an event was asked to sample.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "formats/perf/description.h"

namespace strata::formats {

struct PerfSample {
  struct Counter {
    uint64_t id;
    uint64_t value;
  };

  size_t event = 0;
  std::optional<uint64_t> address;
  int32_t pid = 0;
  int32_t tid = 0;
  std::optional<uint64_t> time;
  uint64_t period = 0;
  std::vector<Counter> counters;  ///< running totals of a group's events
  std::string_view chain;         ///< addresses and context marks
  std::string_view call_stack;    ///< the processor's branch records, if they are a stack of calls
  std::string_view registers;     ///< of a 64-bit task, in the order of the event's mask
  std::string_view stack;
};

PerfSample decode_sample(const PerfDescription& description, std::string_view body);

/// When the kernel wrote a record; 0 if the record does not say.
uint64_t record_time(const PerfDescription& description, uint32_t type, std::string_view body);

}  // namespace strata::formats
