#include "inject/translator/simulate/stream.h"

#include <linux/futex.h>

#include <algorithm>
#include <ctime>
#include <utility>

#include "inject/translator/tool.h"

namespace strata::translator {
namespace simulate {
namespace {

using shared::Stream;
using shared::StreamPlace;

Stream& stream_of(const StreamPlace& place) {
  return shared::slot_at<Stream>(session(), place.slot);
}

uint64_t* chunk_of(Stream& stream) {
  return stream.chunks[stream.sealed % Stream::chunk_count].data();
}

bool has_listener() { return session().simulating.listener[0] & FUTEX_TID_MASK; }

void start_chunk(StreamPlace& place) {
  place.cursor = chunk_of(stream_of(place));
  place.limit = place.cursor + Stream::chunk_words;
}

/// Waking the simulator takes a system call, so it sleeps until there is plenty to do.
void seal(StreamPlace& place) {
  constexpr timespec pause{.tv_nsec = 50'000'000};
  shared::Simulating& simulating = session().simulating;
  Stream& stream = stream_of(place);
  stream.sizes[stream.sealed % Stream::chunk_count] = place.cursor - chunk_of(stream);
  stream.tickets[stream.sealed % Stream::chunk_count] = simulating.tickets++;
  place.cursor = nullptr;
  uint32_t sealed = ++stream.sealed;
  if (sealed - stream.consumed >= Stream::chunk_count / 2 && simulating.is_asleep.exchange(0))
    sys(SYS_futex, &simulating.is_asleep, FUTEX_WAKE, 1);
  while (sealed - stream.consumed >= Stream::chunk_count && has_listener()) {
    stream.is_waiting = true;
    sys(SYS_futex, &stream.consumed, FUTEX_WAIT, sealed - Stream::chunk_count, &pause);
  }
  start_chunk(place);
}

StreamPlace begin_stream() {
  StreamPlace place{.slot = claim_slot()};
  Stream& stream = stream_of(place);
  stream.log_slot = log_slot();
  stream.log_serial = current_log().serial;
  stream.first_word = address_of(stream.chunks.data());
  start_chunk(place);
  session().slots[place.slot] = shared::SlotState::stream;
  ++session().simulating.changes;
  return place;
}

/// The recorder then finds the end of the stream without the counts' help.
StreamPlace lift(StreamPlace& place) {
  Stream& stream = stream_of(place);
  stream.settled = uint64_t{stream.sealed} << 32 | (place.cursor - chunk_of(stream));
  return std::exchange(place, {});
}

}  // namespace

void make_room(StreamPlace& place) {
  if (is_on && place.cursor >= place.limit)
    seal(place);
}

void append(StreamPlace& place, std::span<const uint64_t> words) {
  uint64_t* end = place.cursor;
  for (uint64_t word : words)
    *end++ = word;
  std::atomic_ref(place.cursor).store(end, std::memory_order_release);
  make_room(place);
}

void Writer::move_to(shared::Counts& counts, uint32_t slot) {
  if (!is_on)
    return;
  counts.stream = place_ ? lift(*place_) : begin_stream();
  place_ = &counts.stream;
  place_->collects = slot != 0;
  append(*place_, {{shared::header_of(shared::Notice::collecting, slot)}});
}

void Writer::end() {
  if (StreamPlace* place = std::exchange(place_, nullptr)) {
    // Once the recorder has left, `claim_slot` takes back what has ended.
    session().slots[lift(*place).slot] =
        session().closed ? shared::SlotState::ended_counts : shared::SlotState::ended_stream;
    ++session().simulating.changes;
  }
}

}  // namespace simulate

/// What a thread did before it started or woke another should reach the shared cache first.
void tool::before_syscall(Thread&, int64_t number, const Arguments&, uint64_t) {
  constexpr uint32_t worth_sealing = 512;
  if (!simulate::is_on || (number != SYS_futex && number != SYS_clone && number != SYS_clone3))
    return;
  shared::StreamPlace& place = simulate::own_place();
  if (place.cursor + shared::Stream::chunk_words >= place.limit + worth_sealing)
    simulate::seal(place);
}

}  // namespace strata::translator
