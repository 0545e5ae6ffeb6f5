#include "collect/perf/two_stacks.h"

namespace strata {
namespace {

constexpr size_t most_frames = 1 << 14;

class WithOuterStack final : public walk::AddressSpace {
 public:
  WithOuterStack(RemoteProcess& process, const Sampled& sample) : process_(process) {
    process.begin_walk(sample.registers[walk::rsp], sample.stack, false);
    set_stack(sample.outer_stack_pointer, sample.outer_stack);
  }

  const walk::CodeModule* module_at(uint64_t address) override {
    return process_.module_at(address);
  }

 private:
  bool read_elsewhere(uint64_t address, void* target, size_t size) override {
    return process_.read(address, target, size);
  }

  RemoteProcess& process_;
};

}  // namespace

walk::Walk TwoStackUnwinder::unwind(RemoteProcess& process, const Sampled& sample) {
  if (!unwinder_) {
    unwinder_ = std::make_unique<walk::Unwinder>();
    room_.resize(most_frames);
  }
  WithOuterStack space(process, sample);
  return unwinder_->walk(space, sample.registers, room_, process.first_stack_pointer());
}

}  // namespace strata
