// Makes function pointers that lead to the agent, and that each know what they stand in for. One
// process may have several copies of a runtime, so a wrapper cannot have just one original.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>

namespace strata::agent::openmp {

/// What a function does, as far as the agent is concerned.
enum class Entry : uint8_t {
  start_tool,
  parallel,
  parallel_reductions,
  parallel_start,
  parallel_end,
  barrier,
  barrier_for_copy,
  task,
  task_loop,
  task_body,
  task_wait,
  lock,
  test_lock,
  global_lock,
  ordered,
  iteration_wait,  ///< `ordered depend`
  unmeasured,      ///< `teams` and `target`
};

/// How to ask one libgomp about the calling thread's team.
struct TeamQueries {
  int (*member)();
  int (*size)();
};

struct Binding {
  uint64_t original;
  Entry entry;
  const TeamQueries& queries;
};

/// A thunk's frame. All the functions concerned take and give only integers and pointers.
struct Call {
  std::array<uint64_t, 6> arguments;
  uint64_t padding;
  uint64_t return_address;
  std::array<uint64_t, 26> on_stack;  ///< the caller's own data, unless it passed that many

  /// An address within the calling instruction.
  uint64_t place() const { return return_address - 1; }

  /// Only a function with an argument for each loop of a nest can have more than 6 on the stack.
  template <size_t OnStack = 6>
  uint64_t pass_to(uint64_t function) const {
    auto [a, b, c, d, e, f] = arguments;
    auto pass = [&]<size_t... Index>(std::index_sequence<Index...>, auto... first) {
      return reinterpret_cast<uint64_t (*)(uint64_t, ...)>(function)(first..., on_stack[Index]...);
    };
    return pass(std::make_index_sequence<OnStack>(), a, b, c, d, e, f);
  }
};

/// The same thunk each time for the same function and entry; 0 if all are taken. Calling it calls
/// `strata_openmp_call`.
uint64_t thunk_for(uint64_t original, Entry entry, const TeamQueries* queries = nullptr);

Binding binding_of(uint32_t thunk);

}  // namespace strata::agent::openmp
