#include "inject/mpi/signatures.h"

#include <algorithm>

namespace strata::mpi {
namespace {

/// It holds no pointer, so that a program without MPI has nothing to relocate.
struct Row {
  char name[32];
  /// A `Role` for each argument, or a dot. `k`, `K` and `y` are a count, counts and a type that
  /// serve for both sending and receiving.
  char arguments[most_arguments + 1];
  Job job;
  Pattern pattern = Pattern::all_to_all;
  Blocks sent = Blocks::one;
  Blocks received = Blocks::one;
};

using enum Job;
using enum Blocks;
using Pattern::all_to_all, Pattern::all_to_one, Pattern::neighbours, Pattern::one_to_all;

/// The immediate, persistent and large-count forms follow from these.
constexpr Row rows[] = {
    {"Init", "..", initialize},
    {"Init_thread", "....", initialize},
    {"Session_init", "..x", initialize},
    {"Finalize", "", finalize},
    {"Abort", "..", Job::abort},

    {"Send", "bntpgc", message},
    {"Bsend", "bntpgc", message},
    {"Ssend", "bntpgc", message},
    {"Rsend", "bntpgc", message},
    {"Recv", "BmuPGcs", message},
    {"Sendrecv", "bntpgBmuPGcs", message},
    {"Sendrecv_replace", ".kypgPGcs", message},
    {"Probe", "PGcs", probe},
    {"Iprobe", "PGcfs", probe},
    {"Mprobe", "PGces", probe},
    {"Improbe", "PGcfes", probe},
    {"Mrecv", "Bmues", receive_probed},

    {"Wait", "qs", complete},
    {"Waitany", "lqis", complete},
    {"Waitall", "lqS", complete},
    {"Waitsome", "lqoIS", complete},
    {"Test", "qfs", complete},
    {"Testany", "lqifs", complete},
    {"Testall", "lqfS", complete},
    {"Testsome", "lqoIS", complete},
    {"Start", "q", activate},
    {"Startall", "lq", activate},
    {"Request_free", "q", release},
    {"Request_get_status", "...", poll},
    {"Parrived", "...", poll},
    {"Win_test", "..", poll},

    {"Barrier", "c", collective, Pattern::barrier},
    {"Bcast", ".kypc", collective, one_to_all},
    {"Scatter", "bntBmupc", collective, one_to_all, per_peer, one},
    {"Scatterv", "bN.tBmupc", collective, one_to_all, per_peer, one},
    {"Reduce", "..ky.pc", collective, all_to_one},
    {"Gather", "bntBmupc", collective, all_to_one, one, per_peer},
    {"Gatherv", "bntBM.upc", collective, all_to_one, one, per_peer},
    {"Allreduce", "..ky.c", collective},
    {"Allgather", "bntBmuc", collective, all_to_all, one, per_peer},
    {"Allgatherv", "bntBM.uc", collective, all_to_all, one, per_peer},
    {"Alltoall", "bntBmuc", collective, all_to_all, per_peer, per_peer},
    {"Alltoallv", "bN.tBM.uc", collective, all_to_all, per_peer, per_peer},
    {"Alltoallw", "bN.TBM.Uc", collective, all_to_all, per_peer, per_peer},
    {"Reduce_scatter", "..Ky.c", collective, all_to_all, per_member, one},
    {"Reduce_scatter_block", "..ky.c", collective, all_to_all, per_member, one},
    {"Scan", "..ky.c", collective, Pattern::prefix},
    {"Exscan", "..ky.c", collective, Pattern::prefix},
    {"Neighbor_allgather", "bntBmuc", collective, neighbours, one, per_neighbour},
    {"Neighbor_allgatherv", "bntBM.uc", collective, neighbours, one, per_neighbour},
    {"Neighbor_alltoall", "bntBmuc", collective, neighbours, per_neighbour, per_neighbour},
    {"Neighbor_alltoallv", "bN.tBM.uc", collective, neighbours, per_neighbour, per_neighbour},
    {"Neighbor_alltoallw", "bN.TBM.Uc", collective, neighbours, per_neighbour, per_neighbour},
    {"Win_fence", ".c", collective},

    {"Comm_dup", "cx", copy},
    {"Comm_dup_with_info", "c.x", copy},
    {"Comm_idup", "cxr", copy},
    {"Comm_idup_with_info", "c.xr", copy},
    {"Win_create", "....cx", copy},
    {"Win_create_dynamic", ".cx", copy},
    {"Win_allocate", "...c.x", copy},
    {"Win_allocate_shared", "...c.x", copy},
    {"Comm_create", "c.x", create},
    {"Comm_create_group", "C.gx", create},
    {"Comm_create_from_group", "....x", create},
    {"Comm_split", "c..x", create},
    {"Comm_split_type", "c...x", create},
    {"Comm_shrink", "Cx", create},
    {"Cart_create", "c....x", create},
    {"Cart_sub", "c.x", create},
    {"Graph_create", "c....x", create},
    {"Dist_graph_create", "c.......x", create},
    {"Dist_graph_create_adjacent", "c........x", create},
    {"Intercomm_create", "c....x", create},
    {"Intercomm_create_from_groups", ".......x", create},
    {"Intercomm_merge", "c.x", create},
    {"Comm_spawn", ".....Cx.", create},
    {"Comm_spawn_multiple", "......Cx.", create},
    {"Comm_accept", "...Cx", create},
    {"Comm_connect", "...Cx", create},
    {"Comm_join", ".x", create},
    {"Comm_get_parent", "x", create},
    {"Comm_set_name", "Ca", rename},

    {"Put", "bntp....", access},
    {"Rput", "bntp.....", access},
    {"Accumulate", "bntp.....", access},
    {"Raccumulate", "bntp......", access},
    {"Get", "Bmup....", access},
    {"Rget", "Bmup.....", access},
    {"Get_accumulate", "...Bmup.....", access},
    {"Rget_accumulate", "...Bmup......", access},
};

/// The beginnings of the names of other functions that may wait, or take long.
constexpr char timed_names[][20] = {
    "Buffer_detach", "Cancel",           "Comm_agree",       "Comm_disconnect", "Comm_free",
    "Fetch_and_op",  "Compare_and_swap", "File_close",       "File_delete",     "File_iread",
    "File_iwrite",   "File_open",        "File_preallocate", "File_read",       "File_seek",
    "File_set_size", "File_set_view",    "File_sync",        "File_write",      "Pready",
    "Precv_init",    "Psend_init",       "Session_finalize", "Win_complete",    "Win_flush",
    "Win_free",      "Win_lock",         "Win_post",         "Win_start",       "Win_unlock",
    "Win_wait"};

/// The first letter is compared apart, since `Isend` is a form of `Send`.
const Row* find_row(char first, std::string_view rest) {
  const Row* found = std::ranges::find_if(rows, [&](const Row& row) {
    return row.name[0] == first && row.name[1] == rest[0] && row.name + 1 == rest;
  });
  return found == std::end(rows) ? nullptr : found;
}

bool remove_suffix(std::string_view& name, std::string_view suffix) {
  bool found = name.size() > suffix.size() && name.ends_with(suffix);
  if (found)
    name.remove_suffix(suffix.size());
  return found;
}

Signature parse(const Row& row, Form form, bool has_large_counts) {
  Signature signature{row.job, form, row.pattern, row.sent, row.received, has_large_counts, {}};
  uint8_t place = 1;
  auto assign = [&](auto... roles) {
    ((signature.places[static_cast<char>(roles) % signature.places.size()] = place), ...);
  };
  std::string_view arguments = row.arguments;
  if (form != Form::blocking)
    remove_suffix(arguments, "s");
  for (char letter : arguments) {
    if (letter == 'k')
      assign(Role::send_count, Role::receive_count);
    else if (letter == 'K')
      assign(Role::send_counts, Role::receive_counts);
    else if (letter == 'y')
      assign(Role::send_type, Role::receive_type);
    else if (letter != '.')
      assign(Role{letter});
    ++place;
  }
  place += form == Form::persistent && row.job == collective;  // its info
  if (form != Form::blocking)
    assign(Role::new_request);
  return signature;
}

}  // namespace

std::optional<Signature> signature_of(std::string_view name) {
  if (name.size() < 2)
    return std::nullopt;
  bool is_large = remove_suffix(name, "_c");
  if (const Row* row = find_row(name[0], {name.data() + 1, name.size() - 1}))
    return parse(*row, Form::blocking, is_large);
  auto is_start = [&](const char* start) { return name[0] == *start && name.starts_with(start); };
  if (std::ranges::any_of(timed_names, is_start) && !name.ends_with("_keyval"))
    return Signature{.job = timed};

  Form form = remove_suffix(name, "_init") ? Form::persistent : Form::immediate;
  char first = name[0];
  if (form == Form::immediate) {
    if (first != 'I' || name.size() < 2)
      return std::nullopt;
    name.remove_prefix(1);
    first = static_cast<char>(name[0] - 'a' + 'A');
  }
  const Row* row = find_row(first, {name.data() + 1, name.size() - 1});
  if (!row || (row->job != message && row->job != collective && row->job != receive_probed))
    return std::nullopt;
  return parse(*row, form, is_large);
}

}  // namespace strata::mpi
