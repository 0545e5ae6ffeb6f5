// Walks a sample that was taken in a signal handler with a stack of its own.
#pragma once

#include <memory>

#include "collect/perf/records.h"
#include "collect/remote/process.h"
#include "walk/unwinder.h"

namespace strata {

class TwoStackUnwinder {
 public:
  /// As `RemoteWalker::unwind`, but it goes on into the sample's outer stack.
  walk::Walk unwind(RemoteProcess& process, const Sampled& sample);

 private:
  std::unique_ptr<walk::Unwinder> unwinder_;
  std::vector<walk::NativeFrame> room_;
};

}  // namespace strata
