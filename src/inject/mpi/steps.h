// Works out from a call's arguments and results which transfers it started and completed.
#pragma once

#include "inject/mpi/arguments.h"
#include "inject/mpi/caller.h"

namespace strata::mpi {

class Steps {
 public:
  Steps(uint16_t function, Arguments arguments, Caller& caller)
      : function_(function), arguments_(arguments), caller_(caller) {}

  /// Notes the handles that the call will clear, and supplies a status where it is ignored.
  void before_call();

  /// Whether the call, which succeeded, was a test whose answer was no.
  bool found_nothing() const;

  void after_success();
  void after_failure(int32_t error);

 private:
  using Step = records::Step;

  Role status_role() const { return arguments_.has(Role::status) ? Role::status : Role::statuses; }
  Step arrival(Step::Action action, uint32_t index = 0) const;
  void begin(Step step);
  void add_messages();
  void add_probe();
  void add_probed_receive();
  void add_completion(int32_t request, uint32_t status);
  void add_completions();
  void add_collective();
  void add_access();

  uint16_t function_;
  Arguments arguments_;
  Caller& caller_;
  uint32_t request_count_ = 0;
};

}  // namespace strata::mpi
