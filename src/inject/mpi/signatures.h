// Tells from an MPI function's name what it does, and what each of its arguments is for.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "wire/mpi.h"

namespace strata::mpi {

using wire::mpi_records::Pattern;

/// No MPI function has more, and each is an integer or a pointer.
constexpr size_t most_arguments = 13;

enum class Job : uint8_t {
  timed,  ///< nothing but its time is recorded
  poll,   ///< the same, but its calls are always summed up
  initialize,
  finalize,
  abort,
  message,
  probe,
  receive_probed,
  complete,
  activate,
  release,
  collective,
  create,
  copy,
  rename,
  access,  ///< one-sided
};

enum class Form : uint8_t { blocking, immediate, persistent };

/// How many blocks of data a collective operation's buffer holds.
enum class Blocks : uint8_t { one, per_peer, per_member, per_neighbour };

/// Each is the letter that stands for it in the table of signatures.
enum class Role : char {
  send_buffer = 'b',
  send_count = 'n',
  send_counts = 'N',
  send_type = 't',
  send_types = 'T',
  receive_buffer = 'B',
  receive_count = 'm',
  receive_counts = 'M',
  receive_type = 'u',
  receive_types = 'U',
  target = 'p',  ///< a destination or a root
  tag = 'g',
  source = 'P',
  source_tag = 'G',
  communicator = 'c',  ///< or a window
  parent = 'C',        ///< a communicator of which only some members make the call
  created = 'x',
  new_request = 'r',
  requests = 'q',
  length = 'l',  ///< of `requests`, if there may be several
  status = 's',
  statuses = 'S',
  flag = 'f',
  index = 'i',
  indexes = 'I',
  done_count = 'o',
  message = 'e',
  name = 'a',
};

struct Signature {
  Job job;
  Form form;
  Pattern pattern;
  Blocks sent;
  Blocks received;
  bool has_large_counts;
  std::array<uint8_t, 64> places;  ///< by a role's letter, from 1

  /// Counted from 0; negative if the function has no such argument.
  int place_of(Role role) const { return places[static_cast<char>(role) % places.size()] - 1; }
};

/// `name` is what follows `MPI_`. Nothing for a function that is not worth recording.
std::optional<Signature> signature_of(std::string_view name);

}  // namespace strata::mpi
