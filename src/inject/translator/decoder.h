// Reads the program's instructions, a trace at a time.
#pragma once

#include <array>
#include <cstdint>

#include "inject/translator/effects.h"

namespace strata::translator {

constexpr unsigned max_trace_length = 48;

enum class Operation : uint8_t {
  plain,
  branch,        ///< a conditional jump
  count_branch,  ///< `loop` and `jrcxz`, which have only a short form
  // Each of the rest ends a trace.
  jump,
  indirect_jump,
  call,
  indirect_call,
  return_,
  syscall,
  push_address,       ///< a call to the next instruction, which only learns its own address
  begin_transaction,  ///< `xbegin`
  client_request,     ///< the last instruction of one of Valgrind's
  interrupt_return,
  unsupported,
};

struct Instruction {
  uint64_t address;
  /// A branch's target, or the address of an operand that is relative to the instruction.
  uint64_t target;
  const uint8_t* bytes;
  uint8_t length;
  Operation operation;
  uint8_t opcode;
  uint8_t modrm_offset;
  uint8_t vector_register;  ///< the one in the `vvvv` field
  bool is_relative;         ///< has an operand relative to the instruction pointer
  bool extends_base;        ///< the B bit
  bool extends_index;       ///< the X bit
  bool uses_fs;
  bool short_address;
  bool is_lea;
  bool flags_dead;  ///< before it: the status flags are written before they are next read
  bool uses_flags;  ///< it may read or write them
  uint16_t popped;  ///< the operand of `ret`

  uint64_t next() const { return address + length; }
};

/// Why a trace has no instructions.
enum class Obstacle : uint8_t { none, not_executable, undecodable };

struct DecodedTrace {
  std::array<Instruction, max_trace_length> instructions;
  std::array<Effects, max_trace_length> effects;  ///< only if `decodes_effects`
  std::array<uint8_t, 15 * (max_trace_length + 1)> bytes;
  unsigned length;
  unsigned size;  ///< in bytes
  Obstacle obstacle;
  bool is_volatile;
  bool flags_dead;         ///< the status flags are written before they are read
  uint64_t flags_pass_to;  ///< where it calls or jumps to without reading them; else 0
  bool switches_stack;     ///< it loads the stack pointer, as `longjmp` does
};

/// Set by a tool that watches instructions, in `tool::start_process`.
inline constinit bool decodes_effects = false;
/// Set by a tool for which `Instruction::flags_dead` may rest on the calling convention, by which
/// no flag passes a call or a return. Generated code is never trusted so.
inline constinit bool trusts_calls = false;
/// Set by a tool that needs the flags often. The decoder then reads on past a trace's end, to tell
/// whether they are dead there.
inline constinit bool follows_flags = false;

void load_decoder(const char* path);

/// Decodes past conditional jumps, up to the next other transfer of control or an address for
/// which `is_known` holds.
void decode_trace(uint64_t address, bool (*is_known)(uint64_t), DecodedTrace& trace);

/// The name of the instruction at `address`, for messages.
const char* mnemonic_at(uint64_t address);

}  // namespace strata::translator
