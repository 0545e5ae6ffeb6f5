// Gives the calling thread's stack a key, by which other records can speak of it.
#pragma once

#include <cstdint>

namespace strata::agent {

/// The same for equal stacks, Python frames included; 0 on failure. The recorder has been told of
/// it, without the agent's own frames. A stack that the thread has had before costs a few
/// nanoseconds a frame.
uint64_t name_stack();

/// The key of a stack whose one frame is at `address`. It is slow each time.
uint64_t name_place(uint64_t address);

/// For a child of fork, whose recorder knows no keys.
void forget_named_stacks();

}  // namespace strata::agent
