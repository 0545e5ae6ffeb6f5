// Adds up the counters that one process's threads keep under the translator's heap tool.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "wire/heap_access.h"

namespace strata {

class ThreadCounters {
 public:
  struct Sums {
    std::span<const uint64_t> reads;
    std::span<const uint64_t> writes;
  };

  /// Sums a stretch of the counters at a time, so it is quick only if asked in rising order.
  class Reader {
   public:
    explicit Reader(const ThreadCounters& counters) : counters_(counters) {}

    /// For counters that are in use. The result holds until the next call.
    Sums at(size_t first, size_t count);

   private:
    const ThreadCounters& counters_;
    size_t first_ = 0;
    std::vector<uint64_t> reads_;
    std::vector<uint64_t> writes_;
  };

  explicit ThreadCounters(wire::count::Session& session) : session_(&session) {}

  /// False if there is no such slot.
  bool add_slot(uint32_t slot);
  /// Says that the counters before `end` may be in use. False if there are not so many.
  bool extend_to(uint64_t end);

  /// Once the process is gone.
  void free_slots();

 private:
  wire::count::Session* session_;
  std::vector<uint32_t> slots_;
  size_t size_ = 0;
};

}  // namespace strata
