#include "inject/heap/ledger.h"

namespace strata::heap {

/// Closes the slots that have passed. Whenever the history is full, its slots are joined in pairs.
void Ledger::advance(wire::Gauge& gauge, uint64_t now) {
  auto& history = gauge.history;
  auto shift = [&] { return wire::Gauge::first_shift + gauge.doublings; };
  while (gauge.slot < now >> shift()) {
    history[gauge.slot++] = {gauge.highest, gauge.live};
    gauge.highest = gauge.live;
    if (gauge.slot < history.size())
      continue;
    for (gauge.slot = 0; gauge.slot < history.size() / 2; ++gauge.slot) {
      const wire::Gauge::Slot* pair = &history[size_t{gauge.slot} * 2];
      history[gauge.slot] = {std::max(pair[0].highest, pair[1].highest), pair[1].last};
    }
    ++gauge.doublings;
  }
  gauge.slot_end = uint64_t{gauge.slot + 1} << shift();
}

}  // namespace strata::heap
