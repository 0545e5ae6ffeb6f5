// Holds the other threads still at exit, with their registers on their stacks.
#pragma once

#include <cstdint>
#include <span>

namespace strata::heap {

struct StoppedThread {
  uint64_t thread_pointer;
  uint64_t sp;       ///< as it was when the signal came
  uint64_t context;  ///< where its registers are saved
};

class StoppedThreads {
 public:
  StoppedThreads();
  ~StoppedThreads();

  /// False if some thread did not answer.
  bool has_all() const { return has_all_; }
  std::span<const StoppedThread> threads() const { return threads_; }

 private:
  bool has_all_ = true;
  std::span<const StoppedThread> threads_;
};

}  // namespace strata::heap
