// Sends MPI's records. One that is lost would pair every later message with the wrong partner, so
// unlike a sample it waits for room.
#pragma once

#include <span>
#include <string_view>

#include "wire/mpi.h"

namespace strata::mpi {

namespace records = wire::mpi_records;

bool post_bytes(std::span<const std::byte> record, std::span<const std::byte> rest);

template <class Record>
bool post(const Record& record, std::span<const std::byte> rest = {}) {
  return post_bytes(std::as_bytes(std::span(&record, 1)), rest);
}

template <class Record>
bool post_text(const Record& record, std::string_view text) {
  return post(record, std::as_bytes(std::span(text)));
}

}  // namespace strata::mpi
