// What the reader of one format provides.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "base/error.h"
#include "model/builder.h"

namespace strata::formats {

struct Input {
  std::string_view bytes;
  std::string exe;  ///< the profiled program; empty if the user named none
};

struct Format {
  std::string_view name;
  /// Text reaches `recognise` and `read` as UTF-8; `recognise` sees only its beginning.
  bool text = false;
  bool (*recognise)(std::string_view bytes) = nullptr;
  /// Throws `Malformed`.
  void (*read)(const Input& input, ProfileBuilder& builder) = nullptr;
};

extern const Format callgrind, dhat, folded, gmon, gperftools_cpu, gperftools_heap, gprof_text,
    ld_profile, massif, opreport, perf_data, perf_script, pprof, pstats, speedscope;

/// In the order in which they are tried: the surest signatures first.
std::span<const Format* const> all_formats();

Result<Profile> read_as(const Format& format, const Input& input, std::string_view name);

}  // namespace strata::formats
