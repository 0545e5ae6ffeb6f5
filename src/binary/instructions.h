// Decodes and prints x86-64 instructions.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace strata {

struct Instruction {
  enum class Kind : uint8_t { other, call, jump, branch, push, invalid };

  uint64_t address = 0;
  uint32_t size = 0;
  Kind kind = Kind::other;
  uint64_t target = 0;     ///< of a direct call, jump or conditional branch
  uint64_t data = 0;       ///< what a %rip-relative operand addresses
  uint64_t immediate = 0;  ///< its first constant operand

  bool jumps() const { return target != 0 && kind != Kind::call; }
};

/// The instructions of `code`, which lies at `address`. A byte that starts none is `invalid`.
std::vector<Instruction> decode_instructions(std::string_view code, uint64_t address);

/// The first instruction of `code` in AT&T or Intel syntax.
std::string instruction_text(std::string_view code, uint64_t address, bool intel);

}  // namespace strata
