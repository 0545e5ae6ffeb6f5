#include "inject/translator/decoder.h"

#include <Zydis/Decoder.h>

#include <algorithm>

#include "inject/translator/prefix_memo.h"
#include "inject/translator/regions.h"
#include "inject/translator/session.h"
#include "inject/translator/thread.h"

namespace strata::translator {

extern "C" void save_vectors(void* space);
extern "C" void restore_vectors(const void* space);

namespace {

constexpr uint32_t status_flags = ZYDIS_CPUFLAG_CF | ZYDIS_CPUFLAG_PF | ZYDIS_CPUFLAG_AF |
                                  ZYDIS_CPUFLAG_ZF | ZYDIS_CPUFLAG_SF | ZYDIS_CPUFLAG_OF;
constexpr size_t longest_instruction = 15;

ZydisDecoder decoder;
decltype(&ZydisDecoderDecodeInstruction) decode_instruction = nullptr;
decltype(&ZydisDecoderDecodeOperands) decode_operands = nullptr;
decltype(&ZydisMnemonicGetString) mnemonic_name = nullptr;

/// Zydis is an ordinary library: it uses the vector registers, and reads a canary through %fs.
class LibraryCall {
 public:
  LibraryCall() : program_base_(fs_base()) {
    static std::array<uint64_t, 8> thread_block;
    save_vectors(vectors_.data());
    set_fs_base(address_of(thread_block.data()));
  }
  LibraryCall(const LibraryCall&) = delete;
  ~LibraryCall() {
    set_fs_base(program_base_);
    restore_vectors(vectors_.data());
  }

 private:
  uint64_t program_base_;
  std::array<char, 256> vectors_;
};

[[noreturn]] void decoder_failed() { stop(Text() << "the instruction decoder failed"); }

Operation operation_of(const ZydisDecodedInstruction& in) {
  bool is_direct = in.raw.imm[0].is_relative;
  if (in.meta.branch_type == ZYDIS_BRANCH_TYPE_FAR)
    return Operation::unsupported;
  switch (in.mnemonic) {
    case ZYDIS_MNEMONIC_JMP:
      return is_direct ? Operation::jump : Operation::indirect_jump;
    case ZYDIS_MNEMONIC_CALL:
      if (!is_direct)
        return Operation::indirect_call;
      return in.raw.imm[0].value.s == 0 ? Operation::push_address : Operation::call;
    case ZYDIS_MNEMONIC_RET:
      return Operation::return_;
    case ZYDIS_MNEMONIC_SYSCALL:
      return Operation::syscall;
    case ZYDIS_MNEMONIC_XBEGIN:
      return Operation::begin_transaction;
    case ZYDIS_MNEMONIC_IRETQ:
      return Operation::interrupt_return;
    case ZYDIS_MNEMONIC_IRET:
    case ZYDIS_MNEMONIC_IRETD:
    case ZYDIS_MNEMONIC_SYSENTER:
    case ZYDIS_MNEMONIC_RDGSBASE:
    case ZYDIS_MNEMONIC_WRGSBASE:
    case ZYDIS_MNEMONIC_LGS:
      return Operation::unsupported;
    default:
      break;
  }
  bool loads_gs = (in.mnemonic == ZYDIS_MNEMONIC_POP && in.opcode == 0xa9) ||
                  (in.mnemonic == ZYDIS_MNEMONIC_MOV && in.opcode == 0x8e && in.raw.modrm.reg == 5);
  if (loads_gs ||
      (in.attributes & ZYDIS_ATTRIB_HAS_SEGMENT_GS && in.mnemonic != ZYDIS_MNEMONIC_NOP))
    return Operation::unsupported;
  if (!is_direct)
    return Operation::plain;
  return (in.opcode & 0xfc) == 0xe0 ? Operation::count_branch : Operation::branch;
}

uint32_t flags_touched(const ZydisAccessedFlags& flags) {
  return flags.modified | flags.set_0 | flags.set_1 | flags.undefined;
}

/// All but its place and target.
Instruction summarize(const ZydisDecodedInstruction& in, const ZydisDecoderContext& context) {
  Instruction out{.length = in.length,
                  .operation = operation_of(in),
                  .opcode = in.opcode,
                  .modrm_offset = in.raw.modrm.offset,
                  .vector_register = context.vector_unified.vvvv,
                  .is_relative = in.attributes & ZYDIS_ATTRIB_HAS_MODRM && in.raw.modrm.mod == 0 &&
                                 in.raw.modrm.rm == 5 && in.raw.disp.size == 32,
                  .extends_base = context.vector_unified.B != 0,
                  .extends_index = context.vector_unified.X != 0,
                  .uses_fs = (in.attributes & ZYDIS_ATTRIB_HAS_SEGMENT_FS) != 0,
                  .short_address = in.address_width == 32,
                  .is_lea = in.mnemonic == ZYDIS_MNEMONIC_LEA && in.operand_width == 64};
  const ZydisAccessedFlags& flags = *in.cpu_flags;
  out.uses_flags = (flags.tested | flags_touched(flags)) & status_flags;
  if (out.operation == Operation::return_)
    out.popped = in.raw.imm[0].value.u;
  return out;
}

/// A shift by zero and a repeat of none leave the flags as they were.
uint32_t flags_surely_written(const ZydisDecodedInstruction& in) {
  switch (in.meta.category) {
    case ZYDIS_CATEGORY_SHIFT:
    case ZYDIS_CATEGORY_ROTATE:
      if (in.opcode != 0xd0 && in.opcode != 0xd1 && (in.raw.imm[0].value.u & 31) == 0)
        return 0;
      break;
    case ZYDIS_CATEGORY_STRINGOP:
    case ZYDIS_CATEGORY_SYSCALL:
    case ZYDIS_CATEGORY_INTERRUPT:
      return 0;
    default:
      break;
  }
  return flags_touched(*in.cpu_flags);
}

bool traps(const ZydisDecodedInstruction& in) {
  return in.meta.category == ZYDIS_CATEGORY_INTERRUPT || in.mnemonic == ZYDIS_MNEMONIC_UD2 ||
         in.mnemonic == ZYDIS_MNEMONIC_HLT;
}

/// `mov` to the stack pointer, other than from the frame pointer.
bool loads_stack_pointer(const ZydisDecodedInstruction& in) {
  if (in.mnemonic != ZYDIS_MNEMONIC_MOV || in.operand_width != 64)
    return false;
  unsigned reg = in.raw.modrm.reg | in.raw.rex.R << 3;
  unsigned other = in.raw.modrm.mod == 3 ? in.raw.modrm.rm | in.raw.rex.B << 3 : 16;
  return (in.opcode == 0x8b && reg == 4 && other != 5) ||
         (in.opcode == 0x89 && other == 4 && reg != 5);
}

/// Whether the instruction might rewrite one that follows it.
bool may_store(const ZydisDecodedInstruction& in) {
  if (in.meta.category == ZYDIS_CATEGORY_STRINGOP || in.mnemonic == ZYDIS_MNEMONIC_CPUID)
    return true;
  if (!(in.attributes & ZYDIS_ATTRIB_HAS_MODRM))
    return in.opcode == 0xa2 || in.opcode == 0xa3;
  bool on_stack = in.raw.modrm.rm == 4 && in.raw.sib.base == 4 && !in.raw.rex.B;
  bool is_legacy = in.encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY;
  bool only_reads = in.mnemonic == ZYDIS_MNEMONIC_LEA || in.mnemonic == ZYDIS_MNEMONIC_NOP ||
                    in.mnemonic == ZYDIS_MNEMONIC_CMP || in.mnemonic == ZYDIS_MNEMONIC_TEST ||
                    in.mnemonic == ZYDIS_MNEMONIC_MOVZX || in.mnemonic == ZYDIS_MNEMONIC_MOVSX ||
                    in.mnemonic == ZYDIS_MNEMONIC_MOVSXD ||
                    (is_legacy && in.opcode_map == ZYDIS_OPCODE_MAP_DEFAULT &&
                     (in.opcode == 0x8b || (in.opcode < 0x40 && in.opcode & 2)));
  return in.raw.modrm.mod != 3 && !(on_stack && is_legacy) && !only_reads;
}

/// Four rotations of rdi that add up to none, then `xchg rbx, rbx`.
bool ends_client_request(const Instruction& in) {
  constexpr std::string_view request =
      "\x48\xc1\xc7\x03\x48\xc1\xc7\x0d\x48\xc1\xc7\x3d\x48\xc1\xc7\x33\x48\x87\xdb";
  uint64_t start = in.next() - request.size();
  return in.opcode == 0x87 && in.length == 3 && in.bytes[2] == 0xdb && region_at(start) &&
         memcmp(pointer_to<char>(start), request.data(), request.size()) == 0;
}

Effects decode_effects(const ZydisDecodedInstruction& in, const ZydisDecoderContext& context,
                       uint64_t next) {
  std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> operands;
  decode_operands(&decoder, &context, &in, operands.data(), in.operand_count);
  return effects_of(in, operands.data(), next);
}

struct FlagUse {
  uint32_t read;
  uint32_t written;
};

/// What Zydis tells of an instruction, wherever that lies.
struct Form {
  Instruction instruction;
  FlagUse flags;
  uint8_t distance_offset;  ///< of the field that gives its target
  uint8_t distance_size;    ///< 0 if it has no target
  bool traps;
  bool may_store;
  bool loads_stack_pointer;
};

/// Zydis takes longer than all else that translating an instruction needs.
PrefixMemo<Form> forms;

Form form_of(const ZydisDecodedInstruction& in, const ZydisDecoderContext& context) {
  Instruction out = summarize(in, context);
  unsigned bits = out.is_relative ? 32 : in.raw.imm[0].is_relative ? in.raw.imm[0].size : 0;
  return {.instruction = out,
          .flags = {out.operation == Operation::plain ? in.cpu_flags->tested : status_flags,
                    flags_surely_written(in)},
          .distance_offset = out.is_relative ? in.raw.disp.offset : in.raw.imm[0].offset,
          .distance_size = static_cast<uint8_t>(bits / 8),
          .traps = traps(in),
          .may_store = may_store(in),
          .loads_stack_pointer = loads_stack_pointer(in)};
}

/// How many of its bytes decide its form. For most, a displacement or a constant does not.
unsigned deciding_size(const ZydisDecodedInstruction& in) {
  if (in.meta.category == ZYDIS_CATEGORY_SHIFT || in.meta.category == ZYDIS_CATEGORY_ROTATE ||
      in.mnemonic == ZYDIS_MNEMONIC_RET || in.encoding == ZYDIS_INSTRUCTION_ENCODING_3DNOW)
    return in.length;
  return in.raw.disp.size     ? in.raw.disp.offset
         : in.raw.imm[0].size ? in.raw.imm[0].offset
                              : in.length;
}

Instruction placed(const Form& form, uint64_t address, const uint8_t* bytes) {
  Instruction out = form.instruction;
  out.address = address;
  out.bytes = bytes;
  if (form.distance_size) {
    uint64_t field = 0;
    memcpy(&field, bytes + form.distance_offset, sizeof field);
    unsigned unused = 64 - 8 * form.distance_size;
    out.target = out.next() + (static_cast<int64_t>(field << unused) >> unused);
    out.target &= out.is_relative && out.short_address ? UINT32_MAX : UINT64_MAX;
  }
  if (out.operation == Operation::call && out.target == out.next())
    out.operation = Operation::push_address;
  if (ends_client_request(out))
    out.operation = Operation::client_request;
  return out;
}

/// Decodes the next instruction of `trace`, which begins at `address`.
ZyanStatus decode_next(uint64_t address, size_t available, DecodedTrace& trace, Form& form) {
  const uint8_t* bytes = &trace.bytes[trace.size];
  size_t left = available - trace.size;
  if (const Form* known = decodes_effects ? nullptr : forms.find(bytes);
      known && known->instruction.length <= left) {
    form = *known;
    return ZYAN_STATUS_SUCCESS;
  }
  ZydisDecoderContext context;
  ZydisDecodedInstruction in;
  ZYAN_CHECK(decode_instruction(&decoder, &context, bytes, left, &in));
  form = form_of(in, context);
  if (decodes_effects)
    trace.effects[trace.length] = decode_effects(in, context, address + trace.size + in.length);
  else if (form.instruction.operation != Operation::push_address)
    forms.remember(bytes, deciding_size(in), form);
  return ZYAN_STATUS_SUCCESS;
}

/// Whether the code at `address` writes all status flags before it reads any, as far as direct
/// jumps and calls lead. None passes a PLT, where the dynamic linker may step in.
bool are_flags_dead_at(uint64_t address) {
  constexpr int farthest = 24;
  uint32_t unwritten = status_flags;
  for (int i = 0; i < farthest && unwritten; ++i) {
    const Region* region = region_at(address);
    if (!region || region->is_volatile)
      return false;
    if (const Module* module = module_at(address); module && module->in_plt(address))
      return true;
    std::array<uint8_t, longest_instruction> bytes;
    size_t size = std::min<uint64_t>(bytes.size(), region->range.end - address);
    ZydisDecodedInstruction in;
    if (!copy_checked(bytes.data(), pointer_to<void>(address), size) ||
        !ZYAN_SUCCESS(decode_instruction(&decoder, nullptr, bytes.data(), size, &in)))
      return false;
    Operation operation = operation_of(in);
    address += in.length;
    if (operation == Operation::jump || operation == Operation::call)
      address += in.raw.imm[0].value.s;
    else if (operation != Operation::plain || in.cpu_flags->tested & unwritten || traps(in))
      return false;
    unwritten &= ~flags_surely_written(in);
  }
  return !unwritten;
}

/// Whether they are dead where the trace's last instruction leads.
bool are_flags_dead_after(const DecodedTrace& trace) {
  const Instruction& last = trace.instructions[trace.length - 1];
  if (last.operation == Operation::jump || last.operation == Operation::call)
    return are_flags_dead_at(last.target);
  return last.operation == Operation::plain && are_flags_dead_at(last.next());
}

void mark_dead_flags(DecodedTrace& trace, const std::array<FlagUse, max_trace_length>& uses) {
  uint32_t live = status_flags;
  for (unsigned i = trace.length; i-- > 0;) {
    Operation operation = trace.instructions[i].operation;
    bool is_barrier = operation >= Operation::call && operation <= Operation::return_;
    live = (live & ~uses[i].written) | uses[i].read;
    live = is_barrier && trusts_calls && !trace.is_volatile ? 0 : live;
    trace.instructions[i].flags_dead = !(live & status_flags);
  }
}

/// Copies as much as a trace can need, so that what is translated is what is later compared.
size_t fetch(uint64_t address, DecodedTrace& trace) {
  const Region* region = region_at(address);
  if (!region)
    return 0;
  trace.is_volatile = region->is_volatile;
  uint64_t end = region->range.end;
  if (const Region* next = end - address < longest_instruction ? region_at(end) : nullptr) {
    trace.is_volatile |= next->is_volatile;
    end += longest_instruction;
  }
  size_t size = std::min<uint64_t>(end - address, 320);
  if (copy_checked(trace.bytes.data(), pointer_to<void>(address), size))
    return size;
  size = std::min(size, page_up(address + 1) - address);
  return copy_checked(trace.bytes.data(), pointer_to<void>(address), size) ? size : 0;
}

}  // namespace

void load_decoder(const char* path) {
  const std::array imports = {
      Import{"memcpy", address_of(&memcpy)}, Import{"memset", address_of(&memset)},
      Import{"strlen", address_of(&strlen)}, Import{"__assert_fail", address_of(&decoder_failed)},
      Import{"__stack_chk_fail", address_of(&decoder_failed)}};
  std::array exports = {Import{"ZydisDecoderInit"}, Import{"ZydisDecoderDecodeInstruction"},
                        Import{"ZydisMnemonicGetString"}, Import{"ZydisDecoderDecodeOperands"}};
  load_library(path, imports, exports);
  decode_instruction = reinterpret_cast<decltype(decode_instruction)>(exports[1].address);
  mnemonic_name = reinterpret_cast<decltype(mnemonic_name)>(exports[2].address);
  decode_operands = reinterpret_cast<decltype(decode_operands)>(exports[3].address);
  LibraryCall call;
  reinterpret_cast<decltype(&ZydisDecoderInit)>(exports[0].address)(
      &decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
}

void decode_trace(uint64_t address, bool (*is_known)(uint64_t), DecodedTrace& trace) {
  trace.length = trace.size = 0;
  trace.flags_pass_to = 0;
  trace.obstacle = Obstacle::none;
  trace.is_volatile = trace.flags_dead = trace.switches_stack = false;
  size_t available = fetch(address, trace);
  uint32_t unwritten = status_flags;
  bool flags_read = trace.is_volatile;  // what replaces it may read them
  std::array<FlagUse, max_trace_length> flag_uses;
  bool ends_in_trap = false;
  LibraryCall call;
  while (trace.length < max_trace_length) {
    Form form;
    if (ZyanStatus status = decode_next(address, available, trace, form); !ZYAN_SUCCESS(status)) {
      bool is_short = status == ZYDIS_STATUS_NO_MORE_DATA;
      if (trace.length == 0)
        trace.obstacle = is_short ? Obstacle::not_executable : Obstacle::undecodable;
      break;
    }
    Instruction& out = trace.instructions[trace.length++];
    out = placed(form, address + trace.size, &trace.bytes[trace.size]);
    trace.size += out.length;
    trace.switches_stack |= form.loads_stack_pointer;
    if (!flags_read && unwritten &&
        (out.operation == Operation::call || out.operation == Operation::jump))
      trace.flags_pass_to = out.target;
    FlagUse& use = flag_uses[trace.length - 1];
    use = form.flags;
    if (out.operation == Operation::client_request)
      use.read = status_flags;
    flags_read |= (use.read & unwritten) != 0;
    unwritten &= ~use.written;

    ends_in_trap = form.traps;
    if (out.operation >= Operation::jump || ends_in_trap || (trace.is_volatile && form.may_store))
      break;
    bool is_settled = (flags_read || !unwritten) && !trace.switches_stack;
    if (is_settled && trace.length >= 16 && is_known(out.next()))
      break;
  }
  trace.flags_dead = !flags_read && !unwritten;
  bool follows = follows_flags && trace.length && !trace.is_volatile;
  if (follows && !ends_in_trap && are_flags_dead_after(trace)) {
    FlagUse& last = flag_uses[trace.length - 1];
    bool is_plain = trace.instructions[trace.length - 1].operation == Operation::plain;
    last = {is_plain ? last.read : 0, status_flags};
  }
  mark_dead_flags(trace, flag_uses);
  if (follows) {
    trace.flags_dead = trace.instructions[0].flags_dead;
    trace.flags_pass_to = 0;
  }
}

const char* mnemonic_at(uint64_t address) {
  LibraryCall call;
  ZydisDecodedInstruction in;
  decode_instruction(&decoder, nullptr, pointer_to<void>(address), longest_instruction, &in);
  return mnemonic_name(in.mnemonic);
}

}  // namespace strata::translator
