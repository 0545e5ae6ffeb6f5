// Walks the calling thread's stack in full, Python frames included, and sends it to the recorder.
#pragma once

#include <array>

#include "inject/common/code_ids.h"
#include "inject/common/own_space.h"
#include "inject/heap/interpreter.h"
#include "walk/splice.h"
#include "wire/heap.h"

namespace strata::heap {

/// It must lie in zeroed memory, of which it touches only what it needs.
class Describer {
 public:
  Describer() : space_(0), code_ids_(0) {}

  void* stack_top() { return stack_.end(); }
  agent::OwnSpace& space() { return space_; }

  /// If the stack `is_sound`, its pages are not tested before they are read.
  const walk::Walk& unwind(const walk::Registers& registers, bool is_sound);

  /// Adds the Python frames of `python_state`, unless that is 0, to the stack that was unwound.
  /// The hash that it returns does not depend on where modules and code objects lie.
  uint64_t identify(const Interpreter& python, uint64_t python_state, wire::Pool pool);

  /// Sends the stack that was identified. It waits for room in the ring.
  bool send(wire::Pool pool);

 private:
  struct ModuleFacts {
    uint32_t serial;
    uint64_t identity;
    std::array<walk::Extent, 8> operators_new;
  };

  const ModuleFacts& facts_of(const walk::CodeModule& module);
  bool is_allocator(const walk::NativeFrame& frame);
  template <class OnNative, class OnPython>
  bool each_frame(OnNative on_native, OnPython on_python);
  bool try_send(wire::Pool pool);

  alignas(16) std::array<std::byte, 64 << 10> stack_;
  agent::OwnSpace space_;
  agent::CodeIds code_ids_;
  walk::Unwinder unwinder_;
  walk::Walk walk_;
  const walk::PythonRuntime* python_;
  std::span<walk::PythonFrame> python_frames_;
  uint16_t flags_;
  uint32_t previous_count_;
  std::array<ModuleFacts, 64> facts_;
  std::array<walk::NativeFrame, wire::frame_limit / 2> native_room_;
  std::array<walk::PythonFrame, wire::frame_limit / 2> python_room_;
  std::array<wire::Frame, wire::frame_limit> frames_;  // of the last stack that was sent
};

}  // namespace strata::heap
