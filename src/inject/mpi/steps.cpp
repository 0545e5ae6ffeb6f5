#include "inject/mpi/steps.h"

#include "inject/mpi/membership.h"
#include "inject/mpi/volume.h"

namespace strata::mpi {
namespace {

using Action = records::Step::Action;

int32_t peer_from(int32_t rank) {
  if (rank >= 0)
    return rank;
  return rank == library.abi.any_source ? records::any_peer : records::no_peer;
}

}  // namespace

void Steps::before_call() {
  // A null pointer is the library's to complain of.
  if (arguments_.has(Role::requests) && arguments_.pointer(Role::requests)) {
    bool has_many = arguments_.has(Role::length);
    request_count_ = has_many ? static_cast<uint32_t>(arguments_.integer(Role::length)) : 1;
    if (request_count_ > request_limit)
      return;
    for (uint32_t index = 0; index < request_count_; ++index)
      caller_.requests()[index] = arguments_.handle_at(Role::requests, index);
  }
  if (arguments_.signature().job == Job::receive_probed && arguments_.pointer(Role::message))
    caller_.requests()[0] = arguments_.handle_at(Role::message);
  if (Role role = status_role();
      arguments_.has(role) && arguments_.word(role) == library.abi.status_ignore)
    arguments_.word(role) = reinterpret_cast<uint64_t>(caller_.statuses());
}

bool Steps::found_nothing() const {
  for (Role answer : {Role::flag, Role::done_count}) {
    if (arguments_.has(answer))
      return *arguments_.pointer<int32_t>(answer) == 0;
  }
  return arguments_.signature().job == Job::poll;
}

records::Step Steps::arrival(Action action, uint32_t index) const {
  Arrival message = library.abi.arrival(arguments_.pointer(status_role()), index);
  return {.action = action == Action::complete && message.cancelled ? Action::cancel : action,
          .pattern = Pattern::receive,
          .peer = peer_from(message.source),
          .tag = message.tag,
          .received = message.bytes};
}

/// Adds a transfer of the call's communicator, in the way that the function's form implies.
void Steps::begin(Step step) {
  step.communicator = arguments_.handle(Role::communicator);
  if (arguments_.has(Role::new_request)) {
    step.request = arguments_.handle_at(Role::new_request);
    if (arguments_.signature().form == Form::persistent)
      step.action = Action::prepare;
    else if (!library.is_finished(step.request))
      step.action = Action::start;
  }
  caller_.add(step);
}

void Steps::add_messages() {
  bool sends = arguments_.has(Role::target) && arguments_.integer(Role::target) >= 0;
  if (sends) {
    begin({.pattern = Pattern::send,
           .peer = arguments_.integer(Role::target),
           .tag = arguments_.integer(Role::tag),
           .sent = send_size(arguments_)});
  }
  if (!arguments_.has(Role::source) || arguments_.integer(Role::source) == library.abi.proc_null)
    return;
  if (arguments_.has(Role::status)) {
    begin(arrival(Action::transfer));
    return;
  }
  // MPICH leaves the status of MPI_Isendrecv blank, so the size of its buffer has to serve.
  begin({.pattern = Pattern::receive,
         .is_second = sends,
         .peer = peer_from(arguments_.integer(Role::source)),
         .tag = arguments_.integer(Role::source_tag),
         .received = arguments_.has(Role::target) ? receive_size(arguments_) : 0});
}

/// A probe that gives a message handle has matched it already, so its receive begins here.
void Steps::add_probe() {
  if (arguments_.integer(Role::source) == library.abi.proc_null)
    return;
  Step step = arrival(Action::transfer);
  step.communicator = arguments_.handle(Role::communicator);
  step.pattern = Pattern::probe;
  step.received = 0;
  caller_.add(step);
  if (arguments_.has(Role::message)) {
    step.action = Action::start;
    step.pattern = Pattern::receive;
    step.request = arguments_.handle_at(Role::message);
    caller_.add(step);
  }
}

void Steps::add_probed_receive() {
  if (arguments_.has(Role::status)) {
    add_completion(0, 0);
    return;
  }
  caller_.add({.action = Action::hand_over,
               .request = caller_.requests()[0],
               .successor = arguments_.handle_at(Role::new_request)});
}

/// `request` is negative if none was active.
void Steps::add_completion(int32_t request, uint32_t status) {
  if (request < 0 || library.is_finished(caller_.requests()[request]))
    return;
  Step step = arrival(Action::complete, status);
  step.request = caller_.requests()[request];
  caller_.add(step);
}

void Steps::add_completions() {
  if (arguments_.has(Role::index)) {
    add_completion(*arguments_.pointer<int32_t>(Role::index), 0);
  } else if (arguments_.has(Role::indexes)) {
    for (int32_t done = 0; done < *arguments_.pointer<int32_t>(Role::done_count); ++done)
      add_completion(arguments_.pointer<int32_t>(Role::indexes)[done], done);
  } else {
    for (uint32_t index = 0; index < request_count_; ++index)
      add_completion(static_cast<int32_t>(index), index);
  }
}

void Steps::add_collective() {
  if (!arguments_.has(Role::communicator))
    return;
  auto [sent, received] = collective_volume(arguments_);
  int32_t root = arguments_.has(Role::target) ? arguments_.integer(Role::target) : -1;
  begin({.pattern = arguments_.signature().pattern,
         .peer = root >= 0 ? root : records::no_peer,
         .sent = sent,
         .received = received});
}

void Steps::add_access() {
  if (arguments_.integer(Role::target) < 0)
    return;
  caller_.add({.action = Action::move,
               .sent = arguments_.has(Role::send_count) ? send_size(arguments_) : 0,
               .received = arguments_.has(Role::receive_count) ? receive_size(arguments_) : 0});
}

void Steps::after_success() {
  if (request_count_ > request_limit)
    return caller_.add({.action = Action::lose_track});
  switch (Job job = arguments_.signature().job) {
    case Job::initialize:
      return report_joining(function_, arguments_);
    case Job::finalize:
      return caller_.add(
          {.pattern = Pattern::barrier, .peer = records::no_peer, .communicator = world_handle()});
    case Job::message:
      return add_messages();
    case Job::probe:
      return add_probe();
    case Job::receive_probed:
      return add_probed_receive();
    case Job::complete:
      return add_completions();
    case Job::activate:
    case Job::release:
      for (uint64_t request : std::span(caller_.requests()).first(request_count_)) {
        caller_.add({.action = job == Job::activate ? Action::activate : Action::release,
                     .request = request});
      }
      return;
    case Job::create:
    case Job::copy:
      report_communicator(function_, arguments_);
      [[fallthrough]];
    case Job::collective:
      return add_collective();
    case Job::rename:
      return report_name(arguments_);
    case Job::access:
      return add_access();
    case Job::abort:
    case Job::timed:
    case Job::poll:
      return;
  }
}

void Steps::after_failure(int32_t error) {
  Job job = arguments_.signature().job;
  bool transfers = job == Job::message || job == Job::receive_probed || job == Job::complete ||
                   job == Job::activate || job == Job::collective;
  if (transfers && library.Error_class.ask(error) > last_argument_error)
    caller_.add({.action = Action::lose_track});
}

}  // namespace strata::mpi
