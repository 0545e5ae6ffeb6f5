// A thread's stream to the simulator, as the translator's C++ writes it.
//
// Each function does nothing unless the session simulates.
#pragma once

#include <cstdint>
#include <span>

#include "inject/translator/session.h"
#include "inject/translator/thread.h"
#include "wire/count_thread.h"

namespace strata::translator::simulate {

inline constinit bool is_on = false;

/// Where the running thread is.
inline shared::StreamPlace& own_place() {
  return reinterpret_cast<shared::Counts&>(scratch()).stream;
}

/// Seals the chunk if it is full, and then waits for an empty one.
void make_room(shared::StreamPlace& place);
/// Adds a whole record.
void append(shared::StreamPlace& place, std::span<const uint64_t> words);

inline void note_frame(shared::Counts& counts, shared::Notice notice, uint32_t node) {
  if (is_on && counts.stream.collects)
    append(counts.stream, {{shared::header_of(notice, node)}});
}

/// Each thread has one.
class Writer {
 public:
  /// For a new thread, which may have a copy of another's.
  void forget() { place_ = nullptr; }
  /// Goes on in `counts`, which have that slot, or 0 if they are ignored. The first begins a
  /// stream.
  void move_to(shared::Counts& counts, uint32_t slot);
  void end();

 private:
  shared::StreamPlace* place_ = nullptr;
};

}  // namespace strata::translator::simulate
