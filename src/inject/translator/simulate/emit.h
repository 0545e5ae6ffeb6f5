// The code by which a trace writes its record to the stream.
//
// From its first instruction to its exit, a trace keeps the address of the record in a register
// that it does not use itself. It stores registers there as it goes, and the header last. None of
// that needs the flags.
#pragma once

#include "inject/translator/cache.h"
#include "inject/translator/watching.h"

namespace strata::translator::simulate {

/// As `tool::emit_before`, after any other code for that instruction.
void emit_before(Assembler& code, const Trace& trace, const DecodedTrace& decoded, unsigned index);

/// The call-out for code that runs before an instruction and may write to the stream. It can
/// trust only rsi, rdi and the registers that the trace uses.
void emit_call_out(Assembler& code, CallOut function, uint64_t argument);

}  // namespace strata::translator::simulate
