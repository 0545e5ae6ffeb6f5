// Writes the few x86-64 instructions that the translator adds to the program's own.
#pragma once

#include <cstdint>
#include <cstring>
#include <initializer_list>

#include "inject/translator/system.h"

namespace strata::translator {

/// Registers by their number in instructions.
enum Register : uint8_t {
  rax,
  rcx,
  rdx,
  rbx,
  rsp,
  rbp,
  rsi,
  rdi,
  r8,
  r9,
  r10,
  r11,
  r12,
  r13,
  r14,
  r15
};

/// The low half of a conditional jump's opcode.
enum Condition : uint8_t { not_equal = 5 };

constexpr bool fits_32_bits(int64_t value) { return value == static_cast<int32_t>(value); }

class Assembler {
 public:
  uint64_t here() const { return address_of(next_); }
  void move_to(uint64_t address) { next_ = pointer_to<uint8_t>(address); }

  void bytes(std::initializer_list<unsigned> values) {
    for (unsigned value : values)
      *next_++ = value;
  }
  /// At most 16 bytes, all of which must be readable.
  void copy(const uint8_t* from, size_t size) {
    memcpy(next_, from, 16);
    next_ += size;
  }
  template <class T>
  void value(T value) {
    memcpy(next_, &value, sizeof value);
    next_ += sizeof value;
  }

  /// `opcode` with `reg` and the 64 bits at %gs:`offset` as its operands.
  void gs_operation(unsigned opcode, unsigned reg, uint32_t offset) {
    bytes({0x65, 0x48 | (reg >> 3) << 2, opcode, (reg & 7) << 3 | 4, 0x25});
    value(offset);
  }
  void store(uint32_t offset, unsigned reg) { gs_operation(0x89, reg, offset); }
  void load(unsigned reg, uint32_t offset) { gs_operation(0x8b, reg, offset); }
  void store_word(uint32_t offset, uint32_t word) {
    bytes({0x65, 0xc7, 0x04, 0x25});
    value(offset);
    value(word);
  }
  void load_constant(unsigned reg, uint64_t constant) {
    bytes({0x48 | reg >> 3, 0xb8 | (reg & 7)});
    value(constant);
  }

  // Each returns the address of its 32-bit distance, which `retarget` may change at any time.
  uint64_t jump(uint64_t target) { return branch({0xe9}, target); }
  uint64_t call(uint64_t target) { return branch({0xe8}, target); }
  uint64_t jump_if(unsigned condition, uint64_t target) {
    return branch({0x0f, 0x80 | condition}, target);
  }
  static void retarget(uint64_t distance, uint64_t target) {
    *pointer_to<volatile uint32_t>(distance) = target - (distance + 4);
  }

  /// Ends a short forward jump with the opcode given; `land` sets where it leads.
  uint64_t skip(unsigned opcode) {
    bytes({opcode, 0});
    return here();
  }
  void land(uint64_t skip_end) const { *pointer_to<uint8_t>(skip_end - 1) = here() - skip_end; }

  /// Pads so that `size` bytes at `offset` from here share a cache line: only then does another
  /// processor see a change to them at once.
  void keep_together(unsigned offset, unsigned size) {
    unsigned position = (here() + offset) % 64;
    if (position + size <= 64)
      return;
    for (; position < 63; ++position)
      bytes({0x66});
    bytes({0x90});
  }

 private:
  uint64_t branch(std::initializer_list<unsigned> opcode, uint64_t target) {
    keep_together(opcode.size(), 4);
    bytes(opcode);
    value<uint32_t>(target - (here() + 4));
    return here() - 4;
  }

  uint8_t* next_ = nullptr;
};

}  // namespace strata::translator
