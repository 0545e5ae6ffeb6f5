// What each trace does, step by step, and the plans that the recorder is given for its exits.
//
// The caller holds the cache's lock.
#pragma once

#include <cstdint>
#include <span>

#include "inject/translator/cache.h"
#include "inject/translator/tool.h"
#include "wire/count_stream.h"

namespace strata::translator::simulate {

/// The record that a trace is writing, as it is before one instruction.
struct Mark {
  uint32_t first_step;
  uint32_t end_step;
  uint32_t repeat_plan;  ///< of the instruction, if it is a repeated string instruction
  uint8_t repeat_base;   ///< the register that says how far that has come
  uint8_t words;         ///< with the header
};

struct Layout {
  uint32_t first_mark;
  uint8_t cursor;  ///< the register that points to the record; 0 if the trace has no code
};

/// The steps of all traces, and one mark more than each has instructions.
inline constinit Vector<wire::count::Step> steps;
inline constinit Vector<Mark> marks;
inline constinit Layout* layouts = nullptr;  ///< by trace

inline Mark& mark_at(const Trace& trace, unsigned index) {
  return marks[layouts[trace.number].first_mark + index];
}

/// Returns the number of a new plan, for a `Repetition`.
uint32_t add_plan(const Trace& trace, std::span<const wire::count::Step> own_steps);
/// Returns the header for the record as it is at `mark`, with a new plan. An indirect branch's
/// target follows its words.
uint32_t add_record(const Trace& trace, const Mark& mark, const tool::Leaving& leaving = {});

}  // namespace strata::translator::simulate
