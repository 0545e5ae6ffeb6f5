// Takes apart the lines that `perf script` prints. Any of their fields may be missing.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "model/cost.h"

namespace strata::formats {

/// `7f3a2c  name+0x1c (/lib/libc.so.6)`
struct ScriptFrame {
  uint64_t address = 0;
  std::string_view name;
  std::string_view module;
  bool inlined = false;
};

/// `command 12/13 [002] 81.25: 250000 cycles: FRAME`
struct ScriptSample {
  std::string_view command;
  int32_t pid = 0;
  int32_t tid = 0;
  int64_t time = no_time;
  std::optional<uint64_t> period;
  std::string_view event;
  std::string_view rest;  ///< a frame, a tracepoint's fields, or nothing

  /// Whether the line had a field that no frame's line has.
  bool certain = false;
};

std::optional<ScriptFrame> parse_script_frame(std::string_view line);
ScriptSample parse_script_sample(std::string_view line);

/// The frame that ends the line of a sample without a call chain; empty if there is none.
std::string_view trailing_frame(std::string_view rest);

}  // namespace strata::formats
