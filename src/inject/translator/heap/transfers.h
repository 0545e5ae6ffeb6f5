// The one part of a call that the engine has no hook of its own for.
#pragma once

#include "inject/translator/cache.h"

namespace strata::translator::heap_tool {

/// If the instruction is a call, leaves its return address for the callee's pad.
void emit_return_address(Assembler& code, const Instruction& in);

}  // namespace strata::translator::heap_tool
