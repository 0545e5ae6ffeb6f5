// Adds up the counters that one process's threads keep under the translator's heap tool.
#pragma once

#include <cstdint>
#include <vector>

#include "wire/heap_access.h"

namespace strata {

class ThreadCounters {
 public:
  struct Sums {
    std::vector<uint64_t> reads;
    std::vector<uint64_t> writes;
  };

  explicit ThreadCounters(wire::count::Session& session) : session_(&session) {}

  /// False if there is no such slot.
  bool add_slot(uint32_t slot);
  /// Says that the counters before `end` may be in use. False if there are not so many.
  bool extend_to(uint64_t end);

  Sums read() const;
  /// Once the process is gone.
  void free_slots();

 private:
  wire::count::Session* session_;
  std::vector<uint32_t> slots_;
  size_t size_ = 0;
};

}  // namespace strata
