#include "inject/mpi/volume.h"

#include <algorithm>

namespace strata::mpi {
namespace {

/// The arguments that describe one of a call's two buffers.
struct Side {
  Role buffer;
  Role count;
  Role counts;
  Role type;
  Role types;
};

constexpr Side sending{Role::send_buffer, Role::send_count, Role::send_counts, Role::send_type,
                       Role::send_types};
constexpr Side receiving{Role::receive_buffer, Role::receive_count, Role::receive_counts,
                         Role::receive_type, Role::receive_types};

uint64_t size_of(int64_t count, uint64_t type) {
  int64_t size = 0;
  if (count > 0)
    library.Type_size_x(type, &size);
  return count * std::max<int64_t>(size, 0);
}

bool is_inter(uint64_t communicator) { return library.Comm_test_inter.ask(communicator) != 0; }

int32_t neighbour_count(uint64_t communicator, bool outward) {
  int32_t topology = library.Topo_test.ask(communicator);
  if (topology == library.abi.cartesian)
    return 2 * library.Cartdim_get.ask(communicator);
  if (topology == library.abi.graph)
    return library.Graph_neighbors_count.ask(communicator, library.Comm_rank.ask(communicator));
  int32_t sources = 0;
  int32_t destinations = 0;
  library.Dist_graph_neighbors_count.ask(communicator, &sources, &destinations);
  return outward ? destinations : sources;
}

int32_t block_count(uint64_t communicator, Blocks blocks, bool outward) {
  if (blocks == Blocks::one)
    return 1;
  if (blocks == Blocks::per_neighbour)
    return neighbour_count(communicator, outward);
  bool is_remote = blocks == Blocks::per_peer && is_inter(communicator);
  return (is_remote ? library.Comm_remote_size : library.Comm_size).ask(communicator);
}

uint64_t buffer_size(const Arguments& arguments, bool outward) {
  Side side = outward ? sending : receiving;
  if (arguments.has(side.buffer) && arguments.word(side.buffer) == library.abi.in_place)
    side = outward ? receiving : sending;
  if (!arguments.has(side.count) && !arguments.has(side.counts))
    return 0;

  uint64_t communicator = arguments.handle(Role::communicator);
  Blocks blocks = outward ? arguments.signature().sent : arguments.signature().received;
  int32_t count = block_count(communicator, blocks, outward);
  if (arguments.has(side.count))
    return size_of(arguments.count(side.count) * count, arguments.handle(side.type));

  int32_t first = blocks == Blocks::one ? library.Comm_rank.ask(communicator) : 0;
  bool has_types = arguments.has(side.types);
  uint64_t total = 0;
  for (int32_t block = first; block < first + count; ++block) {
    int64_t items = arguments.count_at(side.counts, block);
    total += has_types ? size_of(items, arguments.handle_at(side.types, block)) : items;
  }
  return has_types ? total : size_of(static_cast<int64_t>(total), arguments.handle(side.type));
}

}  // namespace

uint64_t send_size(const Arguments& arguments) {
  return size_of(arguments.count(sending.count), arguments.handle(sending.type));
}

uint64_t receive_size(const Arguments& arguments) {
  return size_of(arguments.count(receiving.count), arguments.handle(receiving.type));
}

Volume collective_volume(const Arguments& arguments) {
  bool sends = true;
  bool receives = true;
  if (arguments.has(Role::target)) {
    uint64_t communicator = arguments.handle(Role::communicator);
    int32_t root = arguments.integer(Role::target);
    bool is_root = root == library.abi.root;
    bool is_leaf = root >= 0;
    if (is_leaf && !is_inter(communicator)) {
      is_root = root == library.Comm_rank.ask(communicator);
      // The root of a broadcast has only the one buffer, which it sends.
      is_leaf = !is_root || arguments.signature().pattern == Pattern::all_to_one ||
                arguments.has(Role::receive_buffer);
    }
    bool spreads = arguments.signature().pattern == Pattern::one_to_all;
    sends = spreads ? is_root : is_leaf;
    receives = spreads ? is_leaf : is_root;
  }
  return {sends ? buffer_size(arguments, true) : 0, receives ? buffer_size(arguments, false) : 0};
}

}  // namespace strata::mpi
