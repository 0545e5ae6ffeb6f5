#include "collect/python_lines.h"

#include <rapidjson/encodings.h>
#include <rapidjson/stringbuffer.h>

#include <algorithm>
#include <cstring>

#include "walk/cursor.h"

namespace strata {
namespace {

/// From 3.11: six bits a byte, low bits first, and the sign in the lowest bit.
int32_t signed_varint(walk::Cursor& in) {
  uint32_t value = 0;
  for (unsigned shift = 0, byte = 64; (byte & 64) && shift < 32; shift += 6) {
    byte = in.byte();
    value |= (byte & 63) << shift;
  }
  return static_cast<int32_t>(value >> 1) * (value & 1 ? -1 : 1);
}

struct Step {
  uint32_t bytes;
  int32_t lines;
};

Step location_entry(walk::Cursor& in) {
  uint8_t first = in.byte();
  int form = first >> 3 & 15;
  Step step{((first & 7U) + 1) * 2, 0};
  if (form == 13 || form == 14)
    step.lines = signed_varint(in);
  else if (form >= 10 && form <= 12)
    step.lines = form - 10;
  while (!in.at_end() && !(in.rest().front() & 0x80))  // columns
    in.byte();
  return step;
}

}  // namespace

std::string python_text(std::span<const uint8_t> bytes, unsigned width) {
  rapidjson::StringBuffer text;
  for (; (width == 1 || width == 2 || width == 4) && bytes.size() >= width;
       bytes = bytes.subspan(width)) {
    uint32_t point = 0;
    std::memcpy(&point, bytes.data(), width);
    if (point >= 0xdc80 && point <= 0xdcff)  // how Python keeps a file name's stray bytes
      text.Put(static_cast<char>(point));
    else
      rapidjson::UTF8<>::Encode(text, std::min(point, 0x10ffffU));
  }
  return {text.GetString(), text.GetSize()};
}

PythonLines::PythonLines(unsigned minor_version, int32_t first_line,
                         std::span<const uint8_t> table) {
  Row row{0, static_cast<uint32_t>(first_line)};
  rows_.push_back(row);
  for (walk::Cursor in(table); !in.at_end();) {
    Step step = minor_version >= 11 ? location_entry(in) : Step{in.byte(), in.fixed<int8_t>()};
    constexpr int no_line = -128;
    if (minor_version != 10 || step.lines != no_line)
      row.line += step.lines;
    // Up to 3.9 an entry says where its line starts; later, how long it goes on.
    uint64_t start = minor_version <= 9 ? row.start + step.bytes : row.start;
    if (row.line != rows_.back().line)
      rows_.push_back({start, row.line});
    row.start += step.bytes;
  }
}

uint32_t PythonLines::line_at(uint64_t offset) const {
  auto after = std::ranges::upper_bound(rows_, offset, {}, &Row::start);
  return after == rows_.begin() ? 0 : std::prev(after)->line;
}

}  // namespace strata
