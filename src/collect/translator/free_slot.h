// Gives a slot of the session back to the translator.
#pragma once

#include <sys/mman.h>

#include "wire/count_session.h"

namespace strata {

/// A slot that cannot be zeroed is never used again.
inline void free_slot(wire::count::Session& session, uint32_t slot) {
  using wire::count::SlotState;
  bool is_zeroed =
      madvise(&wire::count::slot_at<char>(session, slot), wire::count::slot_size, MADV_REMOVE) == 0;
  session.slots[slot] = is_zeroed ? SlotState::free : SlotState::claimed;
}

}  // namespace strata
