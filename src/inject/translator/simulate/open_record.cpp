#include "inject/translator/simulate/open_record.h"

#include <algorithm>

#include "inject/translator/number_map.h"
#include "inject/translator/simulate/plans.h"
#include "inject/translator/simulate/stream.h"
#include "inject/translator/spans.h"

namespace strata::translator {
namespace simulate {
namespace {

NumberMap stop_headers;  // by mark

uint64_t repetition_header(uint32_t plan) {
  return shared::header_of(shared::Notice::repeated, plan, shared::repetition_words);
}

/// Ends the record with what has run so far. Returns its size.
unsigned finish_record(uint64_t* record, Position position, bool has_begun, Registers& registers) {
  Locked locked(cache_lock);
  const Mark& mark = mark_at(*position.trace, position.executed);
  if (mark.repeat_plan && has_begun) {
    auto& repetition = *reinterpret_cast<shared::Repetition*>(record);
    repetition.header = repetition_header(mark.repeat_plan);
    repetition.end = registers.numbered(mark.repeat_base);
    return shared::repetition_words;
  }
  uint64_t key = &mark - marks.begin();
  if (!stop_headers.find(key))
    stop_headers.set(key, add_record(*position.trace, mark));
  record[0] = stop_headers.find(key);
  return mark.words;
}

}  // namespace

void run_interlude(Thread& thread, uint64_t argument) {
  const Interlude& interlude = *pointer_to<Interlude>(argument);
  std::array<uint64_t, UINT8_MAX> words;
  const volatile uint64_t* record = own_place().cursor;  // or a few words would cost a `rep movs`
  for (unsigned i = 1; i < interlude.words; ++i)
    words[i] = record[i];
  interlude.function(thread, interlude.argument);
  volatile uint64_t* moved = own_place().cursor;
  for (unsigned i = 1; i < interlude.words; ++i)
    moved[i] = words[i];
  thread.registers.numbered(interlude.cursor) = address_of(moved);
}

void write_spans(Thread& thread, uint64_t argument) {
  const Scattered& scattered = *pointer_to<Scattered>(argument);
  for (Range span : spans_of(scattered.access, thread.registers))
    append(own_place(), {{repetition_header(scattered.plan), span.start, 0, span.end}});
}

}  // namespace simulate

void tool::on_stop(Position position, bool has_begun, Registers& registers) {
  if (!simulate::is_on)
    return;
  shared::StreamPlace& place = simulate::own_place();
  uint8_t cursor = simulate::layouts[position.trace->number].cursor;
  // No register of the program's points into the stream, so this tells whether a record is open.
  if (!cursor || registers.numbered(cursor) != address_of(place.cursor))
    return;
  place.cursor += simulate::finish_record(place.cursor, position, has_begun, registers);
  registers.numbered(cursor) = place.spill;
  simulate::make_room(place);
}

}  // namespace strata::translator
