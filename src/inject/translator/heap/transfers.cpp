// Calls and returns, of which this tool wants nothing but that they work.

#include "inject/translator/heap/transfers.h"
#include "inject/translator/heap/turn.h"
#include "inject/translator/tool.h"

namespace strata::translator {
namespace {

constexpr uint32_t return_address = offsetof(ToolThread, return_address);

}  // namespace

void heap_tool::emit_return_address(Assembler& code, const Instruction& in) {
  if (in.operation != Operation::call && in.operation != Operation::indirect_call)
    return;
  if (fits_32_bits(in.next())) {
    code.gs_operation(0xc7, 0, return_address);
    return code.value<uint32_t>(in.next());
  }
  code.store_word(return_address, in.next());
  code.store_word(return_address + 4, in.next() >> 32);
}

namespace tool {

void emit_call_entry(Assembler& code, const Trace& /*callee*/) {
  code.bytes({0x48, 0x8d, 0x64, 0x24, 0x08});  // lea rsp, [rsp + 8]
  code.gs_operation(0xff, 6, return_address);  // push
}

/// As an indirect jump.
void emit_return(Assembler& code, uint32_t /*site*/, unsigned popped) {
  code.store(SCRATCH_BORROWED, r11);
  code.bytes({0x41, 0x5b});  // pop r11
  if (popped != 0) {
    code.bytes({0x48, 0x8d, 0xa4, 0x24});  // lea rsp, [rsp + popped]
    code.value(popped);
  }
  code.store(SCRATCH_RCX, rcx);
  code.bytes({0x41, 0x0f, 0xb7, 0xcb, 0xff, 0x24, 0xcd});  // movzx ecx, r11w; jmp [rcx * 8 + pads]
  code.value<uint32_t>(address_of(jump_pads));
}

// NOLINTBEGIN(readability-named-parameter)
void emit_exit(Assembler&, uint32_t, bool) {}
void emit_indirect_exit(Assembler&, uint32_t) {}
void emit_tail_entry(Assembler&, const Trace&) {}
std::optional<uint64_t> trapping_twin(uint64_t) { return std::nullopt; }
bool undo_stack_fault(Registers&) { return false; }
void on_interrupt(uint32_t) {}
void on_undo(uint32_t) {}
void on_handler(Thread&, uint32_t, const Trace&, uint64_t, uint64_t, uint64_t) {}
void on_switch(Thread&, const Trace&) {}
// NOLINTEND(readability-named-parameter)

}  // namespace tool
}  // namespace strata::translator
