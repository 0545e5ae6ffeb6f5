// Runs C++ in the middle of a trace, while its record is unfinished.
#pragma once

#include <cstdint>

#include "inject/translator/watching.h"

namespace strata::translator::simulate {

struct Interlude {
  CallOut function;
  uint64_t argument;
  uint8_t cursor;  ///< the register
  uint8_t words;   ///< of the record so far
};

/// Runs the `Interlude` at that address. What it writes to the stream goes before the record.
void run_interlude(Thread& thread, uint64_t interlude);

/// An access whose addresses only C++ can tell, and a plan with one step of its element's size.
struct Scattered {
  Access access;
  uint32_t plan;
};

/// Writes the spans of the `Scattered` at that address.
void write_spans(Thread& thread, uint64_t scattered);

}  // namespace strata::translator::simulate
