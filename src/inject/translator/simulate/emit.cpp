#include "inject/translator/simulate/emit.h"

#include <algorithm>
#include <bit>

#include "inject/translator/simulate/open_record.h"
#include "inject/translator/simulate/plans.h"
#include "inject/translator/simulate/stream.h"

namespace strata::translator {
namespace simulate {
namespace {

using shared::Step;
using shared::StepKind;
using shared::StreamPlace;

constexpr uint32_t place_offset = offsetof(shared::Counts, stream);
constexpr uint32_t cursor_offset = place_offset + offsetof(StreamPlace, cursor);
constexpr uint32_t limit_offset = place_offset + offsetof(StreamPlace, limit);
constexpr uint32_t spill_offset = place_offset + offsetof(StreamPlace, spill);
constexpr uint32_t flags_spill_offset = place_offset + offsetof(StreamPlace, flags_spill);

constexpr uint32_t prefetch_distance = 6 << 10;

constexpr unsigned store_opcode = 0x89;
constexpr unsigned store_constant_opcode = 0xc7;
constexpr unsigned load_opcode = 0x8b;
constexpr unsigned lea_opcode = 0x8d;

/// A register's value is that of a word in the record, plus `change`.
struct Known {
  uint8_t word;  ///< 0 if it is not there
  int32_t change;
};

/// The trace that is being emitted.
struct Draft {
  uint8_t cursor;  ///< the register; 0 between traces
  Mark record;
  uint64_t fetched_until;
  bool must_test_room;
  std::array<Known, 16> known;
} draft;

/// Call-outs need their arguments for ever.
template <class T>
uint64_t keep(const T& argument) {
  static T* next = nullptr;
  static T* end = nullptr;
  if (next == end) {
    next = reserve_array<T>(page_size);
    end = next + page_size;
  }
  *next = argument;
  return address_of(next++);
}

/// `opcode` with `reg` and a word of the record as its operands.
void emit_on_word(Assembler& code, unsigned opcode, unsigned reg, unsigned cursor, unsigned word) {
  unsigned operands = (reg & 7) << 3 | (cursor & 7);
  code.bytes({0x48 | (reg >> 3) << 2 | cursor >> 3, opcode});
  if (8 * word < 128) {
    code.bytes({0x40 | operands, 8 * word});
  } else {
    code.bytes({0x80 | operands});
    code.value<uint32_t>(8 * word);
  }
}

/// Leaves the register at the next record.
void emit_commit(Assembler& code, unsigned cursor, uint64_t header) {
  emit_on_word(code, store_constant_opcode, 0, cursor, 0);
  code.value<uint32_t>(header);
  if (header >> 32) {
    code.bytes({0x40 | cursor >> 3, store_constant_opcode, 0x40 | (cursor & 7), 4});
    code.value<uint32_t>(header >> 32);
  }
  emit_on_word(code, lea_opcode, cursor, cursor, header & 0xff);
  code.store(cursor_offset, cursor);
}

void begin_record() {
  auto next = static_cast<uint32_t>(steps.size());
  draft.record = {.first_step = next, .end_step = next, .words = 1};
  draft.known = {};
}

void add_step(const Step& step) {
  steps.push_back(step);
  ++draft.record.end_step;
}

/// Every loop has such an instruction, or else calls or returns, and those make room in C++.
bool may_close_loop(const Instruction& in) {
  switch (in.operation) {
    case Operation::plain:
    case Operation::call:
    case Operation::indirect_call:
    case Operation::return_:
      return false;
    default:
      return in.target <= in.address || in.operation == Operation::indirect_jump;
  }
}

void begin_trace(Assembler& code, const Trace& trace, const DecodedTrace& decoded) {
  draft = {.cursor = static_cast<uint8_t>(std::bit_width(decoded.unused_spares) - 1),
           .must_test_room = std::any_of(decoded.instructions.begin(),
                                         &decoded.instructions[decoded.length], may_close_loop)};
  layouts[trace.number] = {static_cast<uint32_t>(marks.size()), draft.cursor};
  begin_record();
  marks.push_back(draft.record);
  code.store(spill_offset, draft.cursor);
  code.load(draft.cursor, cursor_offset);
  // The simulator's processor has read this memory, and is slow to give it back.
  code.bytes({0x40U | draft.cursor >> 3, 0x0f, 0x0d, 0x88U | (draft.cursor & 7)});  // prefetchw
  code.value<uint32_t>(prefetch_distance);
}

void on_full(Thread&, uint64_t) { make_room(own_place()); }

void emit_room_test(Assembler& code, bool flags_dead) {
  constexpr unsigned compare = 0x3b;
  constexpr unsigned not_below = 3;
  if (!flags_dead) {
    code.store(flags_spill_offset, rax);
    code.bytes({0x9f, 0x0f, 0x90, 0xc0});  // lahf; seto al
  }
  code.gs_operation(compare, draft.cursor, limit_offset);
  code.jump_if(not_below, cold.here());
  simulate::emit_call_out(cold, on_full, 0);
  cold.jump(code.here());
  if (!flags_dead) {
    code.bytes({0x04, 0x7f, 0x9e});  // add al, 127; sahf
    code.load(rax, flags_spill_offset);
  }
}

/// Works the address out in r11, which meanwhile waits in the next word. Without `rdfsbase`, all
/// threads' own variables are simulated at one place.
void emit_store_address(Assembler& code, const Access& access, unsigned word) {
  unsigned cursor = draft.cursor;
  emit_on_word(code, store_opcode, r11, cursor, word + 1);
  emit_address(code, r11, access);
  if (access.uses_fs && has_base_instructions) {
    code.bytes({0xf3, 0x48 | cursor >> 3, 0x0f, 0xae, 0xc0 | (cursor & 7)});  // rdfsbase
    emit_address(code, r11, {.base = r11, .index = draft.cursor, .scale = 1});
    code.load(cursor, cursor_offset);
  }
  emit_on_word(code, store_opcode, r11, cursor, word);
  emit_on_word(code, load_opcode, r11, cursor, word + 1);
}

/// One that both reads and writes counts as a read, as in cachegrind: its write cannot miss.
Step step_of(const Access& access, unsigned index, unsigned size) {
  return {.kind = access.reads ? StepKind::read : StepKind::write,
          .instruction = static_cast<uint8_t>(index),
          .size = static_cast<uint8_t>(std::min(size, shared::widest_step))};
}

void emit_access(Assembler& code, const Access& access, unsigned index) {
  uint64_t address = 0;
  uint8_t word = 0;
  if (access.index != no_register || access.uses_fs || access.short_address) {
    word = draft.record.words++;
    emit_store_address(code, access, word);
  } else if (access.base == no_register) {
    address = access.displacement;
  } else {
    Known& known = draft.known[access.base];
    if (!known.word) {
      known = {draft.record.words++, 0};
      emit_on_word(code, store_opcode, access.base, draft.cursor, known.word);
    }
    word = known.word;
    address = access.displacement + known.change;
  }
  for (unsigned done = 0; done < access.size; done += shared::widest_step) {
    Step step = step_of(access, index, access.size - done);
    step.address = address + done;
    step.word = word;
    add_step(step);
  }
}

void emit_accesses(Assembler& code, const Trace& trace, const Effects& effects, unsigned index) {
  for (const Access& access : effects.accesses()) {
    // A processor looks up the whole of a vector whose mask is in a mask register.
    if (access.shape == Shape::plain || access.shape == Shape::masked ||
        access.shape == Shape::packed) {
      emit_access(code, access, index);
      continue;
    }
    Step step =
        step_of(access, index, access.shape >= Shape::bit_string ? access.size : access.element);
    simulate::emit_call_out(code, write_spans,
                            keep(Scattered{access, add_plan(trace, {&step, 1})}));
  }
}

/// Ends the record, and begins a `Repetition`, which `emit_after_repeat` ends.
void emit_before_repeat(Assembler& code, const Trace& trace, const Effects& effects,
                        unsigned index) {
  emit_commit(code, draft.cursor, add_record(trace, draft.record));
  std::array<Step, 2> repeated;
  for (unsigned i = 0; i < effects.count; ++i) {
    repeated[i] = step_of(effects.slots[i], index, effects.slots[i].size);
    emit_on_word(code, store_opcode, effects.slots[i].base, draft.cursor, 1 + i);
  }
  Mark& mark = mark_at(trace, index);
  mark.repeat_plan = add_plan(trace, {repeated.data(), effects.count});
  mark.repeat_base = effects.slots[0].base;
  begin_record();
}

void follow_registers(const Instruction& in, const Effects& effects) {
  constexpr uint8_t pop_stack_pointer = 0x5c;
  bool is_push_or_pop = (in.opcode & 0xf0) == 0x50 && effects.written_registers & 1 << rsp &&
                        effects.count && (in.opcode != pop_stack_pointer || in.extends_base);
  Known stack = draft.known[rsp];
  for (unsigned left = effects.written_registers; left; left &= left - 1)
    draft.known[std::countr_zero(left)] = {};
  if (is_push_or_pop) {
    const Access& slot = effects.slots[0];
    draft.known[rsp] = {stack.word, stack.change + (slot.writes ? -slot.size : slot.size)};
  }
}

/// Fetching from the line that was last fetched from changes nothing.
void add_fetch(const Instruction& in, unsigned index) {
  uint64_t line_size = session().simulating.fetch_line_size;
  uint64_t start = std::max(in.address, draft.fetched_until);
  if (start >= in.next())
    return;
  add_step({start, StepKind::fetch, static_cast<uint8_t>(index), 0,
            static_cast<uint8_t>(in.next() - start)});
  draft.fetched_until = (in.next() + line_size - 1) & -line_size;
}

}  // namespace

void emit_before(Assembler& code, const Trace& trace, const DecodedTrace& decoded, unsigned index) {
  if (!is_on)
    return;
  const Instruction& in = decoded.instructions[index];
  const Effects& effects = decoded.effects[index];
  if (index == 0)
    begin_trace(code, trace, decoded);
  if (draft.must_test_room && (in.flags_dead || may_close_loop(in))) {
    emit_room_test(code, in.flags_dead);
    draft.must_test_room = false;
  }
  if (session().simulating.cache) {
    add_fetch(in, index);
    if (!effects.repeats())
      emit_accesses(code, trace, effects, index);
    else if (in.operation == Operation::plain)
      emit_before_repeat(code, trace, effects, index);
    follow_registers(in, effects);
  }
  bool is_branch = in.operation == Operation::branch || in.operation == Operation::count_branch;
  if (is_branch && session().simulating.branches)
    add_step({in.address, StepKind::untaken_branch, static_cast<uint8_t>(index)});
  marks.push_back(draft.record);
  if (index + 1 == trace.length)
    draft.cursor = 0;
}

void emit_call_out(Assembler& code, CallOut function, uint64_t argument) {
  if (!draft.cursor)
    return translator::emit_call_out(code, function, argument);
  translator::emit_call_out(code, run_interlude,
                            keep(Interlude{function, argument, draft.cursor, draft.record.words}));
}

}  // namespace simulate

namespace tool {

void start_process() {
  simulate::is_on = session().simulating.cache || session().simulating.branches;
  if (!simulate::is_on)
    return;
  decodes_effects = true;
  // The engine and the tool's other code use the rest, and r12 would need a longer operand.
  for (Register spare : {rbx, rbp, r8, r9, r10, r13, r14, r15})
    spare_registers |= 1 << spare;
  simulate::layouts = reserve_array<simulate::Layout>(max_traces);
}

void emit_after_repeat(Assembler& code, const Trace& trace, unsigned index) {
  const simulate::Mark& mark = simulate::mark_at(trace, index);
  if (!mark.repeat_plan)
    return;
  unsigned cursor = simulate::layouts[trace.number].cursor;
  simulate::emit_on_word(code, simulate::store_opcode, mark.repeat_base, cursor,
                         shared::repetition_words - 1);
  simulate::emit_commit(
      code, cursor,
      shared::header_of(shared::Notice::repeated, mark.repeat_plan, shared::repetition_words));
}

void emit_leaving(Assembler& code, const Trace& trace, const Leaving& leaving) {
  if (!simulate::is_on)
    return;
  const simulate::Mark& mark = simulate::mark_at(trace, leaving.executed);
  unsigned cursor = simulate::layouts[trace.number].cursor;
  if (leaving.is_indirect && session().simulating.branches)
    simulate::emit_on_word(code, simulate::store_opcode, r11, cursor, mark.words);
  simulate::emit_commit(code, cursor, simulate::add_record(trace, mark, leaving));
  code.load(cursor, simulate::spill_offset);
}

}  // namespace tool
}  // namespace strata::translator
