// Writes what one thread did as OTF2 events: its MPI calls exactly, and between them its samples.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "views/otf2/definitions.h"

namespace strata::otf2 {

class EventWriter {
 public:
  /// `trace` may be null.
  EventWriter(const Profile& profile, const Trace* trace, Definitions& definitions);

  /// `stints` are in the order of time. Returns the time of the last event.
  int64_t write(OTF2_EvtWriter* writer, ThreadId thread, std::span<const Stint> stints);

 private:
  /// A transfer, under each call that starts or completes it.
  using Use = std::pair<uint32_t, uint32_t>;

  void move_to(StackId stack, int64_t time);
  void leave_until(size_t depth);
  void write_stint(const Stint& stint);
  void write_call(uint32_t position);
  void write_edge(uint32_t transfer, bool is_end);
  void write_collective(uint32_t transfer, OTF2_CommRef communicator, bool is_end);

  const Profile& profile_;
  const Trace* trace_;
  Definitions& definitions_;
  std::vector<Use> uses_;  ///< sorted
  OTF2_EvtWriter* writer_ = nullptr;
  int64_t now_ = 0;
  std::vector<FunctionId> open_;
  std::vector<FunctionId> path_;
};

}  // namespace strata::otf2
