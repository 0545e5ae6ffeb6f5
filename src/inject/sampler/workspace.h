// Takes one sample: walks the stack on a stack of the agent's own, and sends what changed.
#pragma once

#include "walk/loaded_elf.h"
#include "walk/registers.h"
#include "wire/records.h"

namespace strata::agent {

/// What a thread carries from one walk to the next.
struct WalkHints {
  uint32_t workspace = 0;
  uint64_t python_thread_state = 0;
};

struct SampleRequest {
  wire::Sample sample;
  walk::Registers registers;
  walk::Extent stack;  ///< the part of the thread's stack that is known to be mapped
  WalkHints& hints;
};

/// Workspaces hold the large buffers and caches. A thread borrows one for a sample, so the memory
/// that the agent adds grows with the threads that run at once, not with those that exist. It
/// never waits: if anything is lacking, the sample counts as lost.
void take_sample(SampleRequest& request);

/// A child of fork has none of its parent's workspaces.
void forget_workspaces();

}  // namespace strata::agent
