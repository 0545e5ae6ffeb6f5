#include "inject/heap/describer.h"

#include "inject/common/direct_memory.h"
#include "inject/common/link.h"
#include "inject/common/loaded_modules.h"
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

StepRule no_rule(uint64_t /*return_address*/) { return {.kind = StepRule::general}; }

}  // namespace

Describer::Describer()
    : space_(0), code_ids_(0), agent_(agent::module_around(reinterpret_cast<void*>(no_rule))) {}

void Describer::module_unloaded() {
  space_.begin_walk({});
  known_.forget();
  count_ = 0;
}

bool Describer::follow(const Caller& caller) {
  std::span<const KnownStack::Step> steps = known_.steps_to(caller, no_rule);
  walk_ = {std::span(native_room_).first(steps.size())};
  if (steps.empty())
    return false;
  std::ranges::transform(steps, walk_.frames.rbegin(), [](const KnownStack::Step& step) {
    return walk::NativeFrame{step.pc - 1, step.sp};
  });
  walk_.frames.back().address += known_.is_planted();
  return true;
}

const walk::Walk& Describer::unwind(const walk::Registers& registers) {
  space_.begin_walk({});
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
bool Describer::is_allocator(uint64_t address) {
  if (agent_.contains(address))
    return true;
  const walk::CodeModule* module = space_.module_at(address);
  return module && std::ranges::any_of(facts_of(*module).operators_new,
                                       [&](walk::Extent code) { return code.contains(address); });
}

uint64_t Describer::identity_of(const Entry& entry) {
  const walk::CodeModule* module = entry.is_python ? nullptr : space_.module_at(entry.address);
  return module ? facts_of(*module).identity + entry.address - module->bias : entry.mark;
}

void Describer::list_frames(const Interpreter& python,
                            std::span<const walk::PythonFrame> python_frames) {
  std::span<const walk::NativeFrame> native = walk_.frames;
  size_t leaf = 0;
  while (leaf + 1 < native.size() && is_allocator(native[leaf].address))
    ++leaf;

  uint32_t count = 0;
  uint32_t same = count_;
  auto add = [&](Entry entry) {
    if (count < same && entries_[count].mark == entry.mark) {
      entries_[count++].address = entry.address;
      return;
    }
    same = std::min(same, count);
    entry.key = mix(count != 0 ? entries_[count - 1].key : 0, identity_of(entry));
    entries_[count++] = entry;
  };
  auto next = python_frames.rbegin();
  for (size_t index = native.size() + 1; index-- > leaf;) {
    auto is_owner = [&] { return next != python_frames.rend() && next->owner == index; };
    if (index < native.size() && !agent_.contains(native[index].address)) {
      // Which of its instructions the evaluator is at would only multiply the distinct stacks.
      uint64_t address = native[index].address;
      if (is_owner() && python.holds(address))
        address = python.runtime().evaluator.start;
      add({.address = address, .mark = address});
    }
    for (; is_owner(); ++next)
      add({next->code, next->offset, true, python.code_key(next->code) + next->offset});
  }
  count_ = count;
  sent_ = std::min({sent_, same, count});
}

uint64_t Describer::identify(Interpreter& python, uint64_t python_state, wire::Pool pool) {
  std::span<walk::PythonFrame> python_frames;
  if (python_state != 0) {
    agent::DirectMemory memory;
    auto thread = reinterpret_cast<uint64_t>(__builtin_thread_pointer());
    python_frames =
        walk::read_python_frames(memory, python.runtime(), thread, python_state, python_room_);
    walk::splice(walk_, python_frames, python.runtime());
    layout_ = &*python.runtime().layout;
  }
  list_frames(python, python_frames);
  bool is_cut = walk_.end != walk::WalkEnd::root;
  return mix(count_ != 0 ? entries_[count_ - 1].key : 0,
             is_cut << 16 | this_thread.number << 8 | static_cast<uint8_t>(pool));
}

/// Nothing if the ring is too full to announce its module or code object.
std::optional<Frame> Describer::frame_for(const Entry& entry) {
  bool announced = false;  // the frames that the recorder keeps have no more need of their ids
  if (entry.is_python) {
    agent::DirectMemory memory;
    std::optional<uint16_t> id = code_ids_.id_of(memory, *layout_, entry.address, announced);
    return id ? std::optional(Frame::make(Frame::python, *id, entry.offset)) : std::nullopt;
  }
  const walk::CodeModule* module = space_.module_at(entry.address);
  if (!module)
    return Frame::make(Frame::generated, 0, entry.address);
  std::optional<uint16_t> id = space_.id_of(*module, announced);
  return id ? std::optional(Frame::make(Frame::native, *id, entry.address - module->bias))
            : std::nullopt;
}

bool Describer::try_send(wire::Pool pool) {
  code_ids_.begin_walk();
  std::span fresh = std::span(frames_).first(count_ - sent_);
  for (size_t i = 0; i < fresh.size(); ++i) {
    std::optional<Frame> frame = frame_for(entries_[sent_ + i]);
    if (!frame)
      return false;
    fresh[i] = *frame;
  }
  wire::HeapSite site{{.tid = this_thread.id, .kept = sent_}, this_thread.name, pool};
  site.stack.flags = walk_.end != walk::WalkEnd::root ? Sample::cut : 0;
  if (!agent::send(wire::heap_site, site, std::as_bytes(fresh)))
    return false;
  sent_ = count_;
  return true;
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
