// A misuse of the heap that was seen while the program ran.
#pragma once

#include <cstdint>
#include <string>

#include "model/table.h"

namespace strata {

enum class FaultKind : uint8_t {
  read_outside,
  write_outside,
  read_after_free,
  write_after_free,
  double_free,
  invalid_free,     ///< of an address that is no block's start
  mismatched_free,  ///< such as `delete` on what `new[]` gave
};

/// All the faults of one kind with the same stacks. The figures are those of the first.
struct Fault {
  FaultKind kind = FaultKind::read_outside;
  ThreadId thread{};
  StackId access{};
  StackId allocation{};  ///< `root` where no block is near
  StackId release{};     ///< `root` unless the block had been freed
  uint64_t count = 0;
  uint64_t size = 0;   ///< bytes read or written
  int64_t offset = 0;  ///< from the block's start
  uint64_t block_size = 0;
  std::string detail;  ///< such as the system call that made the access
  bool operator==(const Fault&) const = default;
};

}  // namespace strata
