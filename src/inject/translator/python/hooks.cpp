#include "inject/translator/python/hooks.h"

#include <optional>

#include "inject/translator/count/collection.h"
#include "inject/translator/count/offsets.h"
#include "inject/translator/python/names.h"
#include "inject/translator/regions.h"
#include "inject/translator/simulate/emit.h"

namespace strata::translator::python {
namespace {

using shared::PythonPlace;

struct Entry {
  const Interpreter* interpreter;
  uint32_t site;
};

/// A store at the offset of a frame's instruction pointer. Whether it is to a frame at all shows
/// when it runs.
struct Store {
  const Interpreter* interpreter;
  uint8_t frame;  ///< registers
  uint8_t instruction;
  bool in_evaluator;
  bool is_proved;
  uint8_t builtin;  ///< the one whose bytecode it begins, as a position in `inline_builtins`
  uint32_t builtin_callee;
  uint8_t* compared;  ///< the low byte of the offset that `frame` is compared with
  uint64_t distance;  ///< of the jump that is taken if they differ
  uint64_t passed;    ///< where the tests end
};

std::optional<Store> store_of(const Interpreter& interpreter, const Instruction& in) {
  constexpr uint8_t move_to_memory = 0x89;
  constexpr uint8_t no_index = 0x24;
  uint8_t rex = in.modrm_offset == 2 ? in.bytes[0] : 0x40;
  if (in.opcode != move_to_memory || in.modrm_offset > 2 || (rex & 0xf2) != 0x40 ||
      static_cast<bool>(rex & 8) != interpreter.inlines_calls())
    return std::nullopt;
  const uint8_t* modrm = in.bytes + in.modrm_offset;
  auto frame = static_cast<uint8_t>((*modrm & 7) | (rex & 1) << 3);
  if (*modrm >> 6 != 1 || frame == rsp || (frame == r12 && modrm[1] != no_index) ||
      in.bytes[in.length - 1] != interpreter.layout.frame_instruction)
    return std::nullopt;
  return Store{.interpreter = &interpreter,
               .frame = frame,
               .instruction = static_cast<uint8_t>((*modrm >> 3 & 7) | (rex & 4) << 1),
               .in_evaluator = interpreter.evaluator.contains(in.address)};
}

/// Decides, if it can yet, whether the store is to the running frame. The evaluator may be in many
/// pieces that no symbol tells of, but it always has a Python frame on top.
bool prove(Thread& thread, Store& store, uint64_t frame, uint64_t instruction) {
  const Interpreter& interpreter = *store.interpreter;
  uint64_t top = top_frame(thread);
  uint64_t running =
      interpreter.inlines_calls() ? interpreter.current_frame(thread.tool->python.address) : top;
  if (!top || (frame != top && frame != running)) {
    if (top ? top == running : !store.in_evaluator)
      Assembler::retarget(store.distance, store.passed);
    return false;
  }
  store.builtin = interpreter.builtin_at(instruction);
  if (store.builtin < inline_builtins.size())
    store.builtin_callee = builtin_callee(interpreter, store.builtin);
  else
    *store.compared = COUNTS_PYTHON + offsetof(PythonPlace, frame);
  return store.is_proved = true;
}

void on_store(Thread& thread, uint64_t argument) {
  Store& store = *pointer_to<Store>(argument);
  const Interpreter& interpreter = *store.interpreter;
  uint64_t frame = thread.registers.numbered(store.frame);
  uint64_t instruction = thread.registers.numbered(store.instruction);
  if (!interpreter.inlines_calls())
    instruction &= UINT32_MAX;
  if (!store.is_proved && !prove(thread, store, frame, instruction))
    return;
  move_to(thread, interpreter, frame, instruction);
  if (store.builtin_callee && interpreter.builtin_at(instruction) == store.builtin)
    enter_builtin(thread, store.builtin_callee, instruction);
}

void on_evaluator(Thread& thread, uint64_t argument) {
  const Entry& entry = *pointer_to<Entry>(argument);
  enter_evaluator(thread, *entry.interpreter, entry.site);
}

void on_code_destructor(Thread& thread, uint64_t /*argument*/) {
  forget_code(thread.registers.rdi);
}

/// Frees the flags for a test, by keeping them in ax. Meanwhile `spare` stands in for rax.
class SavedFlags {
 public:
  SavedFlags(bool are_dead, const Store& store) : are_dead_(are_dead) {
    if (store.frame == rax || store.instruction == rax)
      spare_ = store.frame == rcx || store.instruction == rcx ? rdx : rcx;
  }

  unsigned place_of(unsigned reg) const { return reg == rax && !are_dead_ ? spare_ : reg; }

  void save(Assembler& code) const {
    if (are_dead_)
      return;
    code.store(SCRATCH_SPILLS, rax);
    if (spare_ != rax) {
      code.store(SCRATCH_SPILLS + 8, spare_);
      code.bytes({0x48, 0x89, 0xc0 | spare_});  // mov spare, rax
    }
    code.bytes({0x9f, 0x0f, 0x90, 0xc0});  // lahf; seto al
  }

  void restore(Assembler& code) const {
    if (are_dead_)
      return;
    code.bytes({0x04, 0x7f, 0x9e});  // add al, 127; sahf
    code.load(rax, SCRATCH_SPILLS);
    if (spare_ != rax)
      code.load(spare_, SCRATCH_SPILLS + 8);
  }

 private:
  bool are_dead_;
  unsigned spare_ = rax;
};

void emit_test(Assembler& code, const Store& found, bool flags_dead) {
  constexpr unsigned compare = 0x3b;
  constexpr unsigned below = 2;
  constexpr unsigned not_below = 3;
  Store& store = *pointer_to<Store>(address_of(keep_in(cold, found)));
  SavedFlags flags(flags_dead, store);
  uint64_t changed = cold.here();
  flags.restore(cold);
  simulate::emit_call_out(cold, on_store, address_of(&store));
  uint64_t way_back = cold.jump(0);

  flags.save(code);
  code.gs_operation(compare, flags.place_of(store.frame), COUNTS_PYTHON);
  store.compared = pointer_to<uint8_t>(code.here() - 4);
  store.distance = code.jump_if(not_equal, changed);
  for (auto [bound, condition] :
       {std::pair{offsetof(PythonPlace, start), below}, {offsetof(PythonPlace, end), not_below}}) {
    uint64_t rex = code.here() + 1;
    code.gs_operation(compare, flags.place_of(store.instruction), COUNTS_PYTHON + bound);
    if (!store.interpreter->inlines_calls())
      *pointer_to<uint8_t>(rex) &= ~8;  // 32 bits
    code.jump_if(condition, changed);
  }
  store.passed = code.here();
  flags.restore(code);
  Assembler::retarget(way_back, code.here());
}

const Interpreter* interpreter_of(const Trace& trace) {
  static uint32_t last_trace = 0;
  static const Interpreter* last = nullptr;
  if (trace.number != last_trace) {
    const Module* module = session().settings.python ? module_at(trace.address) : nullptr;
    last = module ? interpreter_in(*module) : nullptr;
    last_trace = trace.number;
  }
  return last;
}

}  // namespace

void emit_before(Assembler& code, const Trace& trace, const Instruction& in) {
  const Interpreter* interpreter = interpreter_of(trace);
  if (!interpreter)
    return;
  if (trace.address == interpreter->evaluator.start && in.address == trace.address) {
    Entry entry{interpreter, add_exit(trace, {.kind = shared::ExitKind::interrupt})};
    simulate::emit_call_out(code, on_evaluator, address_of(keep_in(cold, entry)));
  } else if (in.address == interpreter->code_destructor) {
    simulate::emit_call_out(code, on_code_destructor, 0);
  } else if (std::optional<Store> store = store_of(*interpreter, in)) {
    emit_test(code, *store, in.flags_dead);
  }
}

}  // namespace strata::translator::python
