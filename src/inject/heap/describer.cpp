#include "inject/heap/describer.h"

#include <sys/prctl.h>

#include "inject/common/direct_memory.h"
#include "inject/common/link.h"
#include "inject/heap/operator_names.h"
#include "inject/heap/process.h"
#include "walk/fingerprint.h"

extern "C" void* __libc_stack_end;

namespace strata::heap {
namespace {

using wire::Frame;
using wire::Sample;

/// A recorder that leaves the ring full for this many milliseconds was killed.
constexpr unsigned longest_wait = 5000;

bool is_agent(const walk::CodeModule* module) {
  return module && module->contains(reinterpret_cast<uint64_t>(&is_agent));
}

}  // namespace

const walk::Walk& Describer::unwind(const walk::Registers& registers, bool is_sound) {
  constexpr uint64_t largest_stack = 8 << 20;
  walk::Extent stack{registers[walk::rsp], this_thread.root_sp - registers[walk::rsp]};
  space_.begin_walk(is_sound && stack.size <= largest_stack ? stack : walk::Extent{});
  return walk_ = unwinder_.walk(space_, registers, native_room_,
                                reinterpret_cast<uint64_t>(__libc_stack_end));
}

const Describer::ModuleFacts& Describer::facts_of(const walk::CodeModule& module) {
  ModuleFacts& facts = facts_[module.serial % facts_.size()];
  if (facts.serial == module.serial)
    return facts;
  agent::DirectMemory memory;
  walk::LoadedElf elf(memory, module.start, module.bias);
  walk::Fingerprint print;
  print.add(memory, elf.build_id());
  if (elf.build_id().size == 0)
    print.add(module.serial);
  facts.serial = module.serial;
  facts.identity = print.value;
  for (size_t i = 0; i < operators_new.size(); ++i)
    facts.operators_new[i] = elf.exported(operators_new[i]);
  return facts;
}

/// Such frames are left out, so that a block is the own cost of the function that asked for it.
bool Describer::is_allocator(const walk::NativeFrame& frame) {
  auto holds = [&](walk::Extent code) { return code.contains(frame.address); };
  return is_agent(frame.module) ||
         (frame.module && std::ranges::any_of(facts_of(*frame.module).operators_new, holds));
}

/// Visits the frames from the root, until a visitor returns false.
template <class OnNative, class OnPython>
bool Describer::each_frame(OnNative on_native, OnPython on_python) {
  std::span<const walk::NativeFrame> native = walk_.frames;
  size_t leaf = 0;
  while (leaf + 1 < native.size() && is_allocator(native[leaf]))
    ++leaf;
  auto next = python_frames_.rbegin();
  for (size_t index = native.size() + 1; index-- > leaf;) {
    auto is_owner = [&] { return next != python_frames_.rend() && next->owner == index; };
    if (index < native.size() && !is_agent(native[index].module)) {
      // Which of its instructions the evaluator is at would only multiply the distinct stacks.
      auto [address, stack_pointer, module] = native[index];
      if (is_owner() && module && module->contains(python_->evaluator.start))
        address = python_->evaluator.start;
      if (!on_native(module, module ? address - module->bias : address))
        return false;
    }
    for (; is_owner(); ++next) {
      if (!on_python(*next))
        return false;
    }
  }
  return true;
}

uint64_t Describer::identify(const Interpreter& python, uint64_t python_state, wire::Pool pool) {
  flags_ = (walk_.end != walk::WalkEnd::root ? Sample::cut : 0) |
           (walk_.searched ? Sample::searched : 0);
  walk::PythonRuntime* runtime = python_state != 0 ? space_.python() : nullptr;
  python_ = runtime;
  python_frames_ = {};
  if (runtime) {
    agent::DirectMemory memory;
    auto thread = reinterpret_cast<uint64_t>(__builtin_thread_pointer());
    python_frames_ = walk::read_python_frames(memory, *runtime, thread, python_state, python_room_);
    if (!walk::splice(walk_, python_frames_, *runtime))
      flags_ |= Sample::lacks_python;
  }

  uint64_t key = mix(flags_ << 16 | this_thread.number << 8 | static_cast<uint8_t>(pool), 0);
  each_frame(
      [&](const walk::CodeModule* module, uint64_t address) {
        key = mix(key, (module ? facts_of(*module).identity : 0) + address);
        return true;
      },
      [&](const walk::PythonFrame& frame) {
        key = mix(key, python.code_key(frame.code) + frame.offset);
        return true;
      });
  return key;
}

bool Describer::try_send(wire::Pool pool) {
  uint32_t count = 0;
  uint32_t kept = 0;
  bool announced = false;
  auto add = [&](Frame::Type type, std::optional<uint16_t> id, uint64_t offset) {
    Frame frame = Frame::make(type, id.value_or(0), offset);
    kept += kept == count && count < previous_count_ && frames_[count] == frame;
    frames_[count++] = frame;
    return id.has_value();
  };
  agent::DirectMemory memory;
  code_ids_.begin_walk();
  bool sent = each_frame(
      [&](const walk::CodeModule* module, uint64_t address) {
        return module ? add(Frame::native, space_.id_of(*module, announced), address)
                      : add(Frame::generated, 0, address);
      },
      [&](const walk::PythonFrame& frame) {
        return add(Frame::python, code_ids_.id_of(memory, *python_->layout, frame.code, announced),
                   frame.offset);
      });

  wire::HeapSite site{.stack = {.kept = announced ? 0 : kept, .flags = flags_}, .pool = pool};
  if (this_thread.number <= wire::separate_threads) {
    site.stack.tid = static_cast<int32_t>(agent::system_call(SYS_gettid));
    agent::system_call(SYS_prctl, PR_GET_NAME, site.thread_name.data());
  }
  std::span changed = std::span(frames_).first(count).subspan(site.stack.kept);
  sent = sent && agent::send(wire::heap_site, site, std::as_bytes(changed));
  previous_count_ = sent ? count : 0;
  return sent;
}

bool Describer::send(wire::Pool pool) {
  for (unsigned waited = 0; !agent::ring().header().closed && !process.is_halted(); ++waited) {
    if (try_send(pool))
      return true;
    if (waited == longest_wait) {
      process.ledger.header().gave_up = 1;
      break;
    }
    nap(1000);
  }
  process.halt();
  return false;
}

}  // namespace strata::heap
