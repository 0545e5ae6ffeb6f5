// The field numbers of pprof's profile.proto.
#pragma once

#include <cstdint>

namespace strata::pprof_field {

// clang-format off
enum Profile : uint32_t {
  sample_type = 1, sample = 2, mapping = 3, location = 4, function = 5, string_table = 6,
  drop_frames = 7, keep_frames = 8, time_nanos = 9, duration_nanos = 10, period_type = 11,
  period = 12, comment = 13, default_sample_type = 14, doc_url = 15,
};
enum ValueType : uint32_t { type = 1, unit = 2 };
enum Sample : uint32_t { location_id = 1, value = 2, label = 3 };
enum Label : uint32_t { key = 1, str = 2, num = 3 };
/// Mappings, locations and functions all begin with it.
constexpr uint32_t id = 1;
enum Mapping : uint32_t {
  memory_start = 2, memory_limit = 3, file_offset = 4, mapping_filename = 5, build_id = 6,
  has_functions = 7, has_filenames = 8, has_line_numbers = 9, has_inline_frames = 10,
};
enum Location : uint32_t { mapping_id = 2, address = 3, location_line = 4 };
enum Line : uint32_t { function_id = 1, line = 2 };
enum Function : uint32_t { name = 2, system_name = 3, filename = 4, start_line = 5 };
// clang-format on

}  // namespace strata::pprof_field
