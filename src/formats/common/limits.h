// The limits on input. docs/formats.md states them.
#pragma once

#include <cstddef>

namespace strata::formats::limits {

/// A regular file, which is mapped rather than read.
constexpr size_t file_bytes = size_t{32} << 30;
/// Input that has to be held in memory: a pipe's content, or what gzip data unpacks to.
constexpr size_t held_bytes = size_t{2} << 30;

constexpr size_t gzip_expansion = 400;
constexpr size_t any_expansion_up_to = size_t{64} << 20;
/// What one compressed record of a perf.data file may unpack to.
constexpr size_t perf_record_bytes = size_t{256} << 20;

constexpr size_t line_bytes = size_t{16} << 20;
constexpr size_t stack_depth = 65536;
constexpr size_t metrics = 256;
/// Of the containers in a pstats file.
constexpr size_t nesting = 100;

/// A text format must show its signature this early.
constexpr size_t recognised_within = size_t{256} << 10;

}  // namespace strata::formats::limits
