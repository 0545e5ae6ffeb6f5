#include "inject/mpi/membership.h"

#include <cstdlib>
#include <numeric>

#include "inject/common/kernel.h"
#include "inject/mpi/outbox.h"

namespace strata::mpi {
namespace {

using Origin = records::NewCommunicator::Origin;

uint64_t world = 0;
uint64_t session = 0;

/// A group that the agent asked for.
class Group {
 public:
  template <class... Given>
  explicit Group(Query query, Given... given) {
    query(given..., &handle_);
  }
  Group(const Group&) = delete;
  ~Group() { library.Group_free(&handle_); }

  static Group of_job() {
    return world ? Group(library.Comm_group, world)
                 : Group(library.Group_from_session_pset, session, "mpi://WORLD");
  }

  int32_t rank() const { return library.Group_rank.ask(handle_); }
  int32_t size() const { return library.Group_size.ask(handle_); }

  /// `counting` holds 0, 1, 2 and so on.
  void list_members(const int32_t* counting, int32_t* members) const {
    library.Group_translate_ranks(handle_, size(), counting, of_job().handle_, members);
  }

 private:
  uint64_t handle_ = 0;
};

void report_members(records::NewCommunicator record) {
  if (library.Comm_test_inter.ask(record.handle))
    record.remote_size = library.Comm_remote_size.ask(record.handle);
  size_t local_size = library.Comm_size.ask(record.handle);
  size_t count = local_size + record.remote_size;
  size_t room = 2 * count * sizeof(int32_t);
  auto* members = static_cast<int32_t*>(agent::map_private(room));
  if (!members) {
    post(record);
    return;
  }
  int32_t* counting = members + count;
  std::iota(counting, counting + count, 0);
  Group(library.Comm_group, record.handle).list_members(counting, members);
  if (record.remote_size != 0)
    Group(library.Comm_remote_group, record.handle).list_members(counting, members + local_size);
  post(record, std::as_bytes(std::span(members, count)));
  agent::system_call(SYS_munmap, members, room);
}

}  // namespace

uint64_t world_handle() { return world; }

void report_joining(uint16_t function, const Arguments& arguments) {
  bool is_session = arguments.has(Role::created);
  if (is_session)
    session = arguments.handle_at(Role::created);
  else
    world = library.predefined(library.abi.world);
  Group job = Group::of_job();
  const char* name = getenv("PMIX_NAMESPACE");
  post_text(records::Joined{.rank = job.rank(), .size = job.size()}, name ? name : "");
  if (is_session)
    return;
  post(records::NewCommunicator{.origin = Origin::world, .function = function, .handle = world});
  post(records::NewCommunicator{.origin = Origin::self,
                                .function = function,
                                .handle = library.predefined(library.abi.self)});
}

void report_communicator(uint16_t function, const Arguments& arguments) {
  records::NewCommunicator record{
      .function = function,
      .tag = arguments.has(Role::tag) ? arguments.integer(Role::tag) : 0,
      .handle = arguments.handle_at(Role::created)};
  for (Role parent : {Role::communicator, Role::parent}) {
    if (arguments.has(parent))
      record.parent = arguments.handle(parent);
  }
  // A copy is not asked about: it may be a window, or not be ready yet.
  if (arguments.signature().job == Job::copy) {
    record.origin = Origin::copy;
    post(record);
  } else if (record.handle != library.predefined(library.abi.null_communicator)) {
    report_members(record);
  }
}

void report_name(const Arguments& arguments) {
  post_text(records::Renamed{.handle = arguments.handle(Role::parent)},
            arguments.pointer<char>(Role::name));
}

}  // namespace strata::mpi
