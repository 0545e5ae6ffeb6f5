#include "walk/unwind_table.h"

#include <array>

namespace strata::walk {
namespace {

// DW_EH_PE_*: the low half is the format, the high half what the value is relative to.
enum Encoding : uint8_t {
  absolute = 0x00,
  unsigned_leb = 0x01,
  unsigned_2 = 0x02,
  unsigned_4 = 0x03,
  unsigned_8 = 0x04,
  signed_leb = 0x09,
  signed_2 = 0x0a,
  signed_4 = 0x0b,
  signed_8 = 0x0c,
  from_here = 0x10,
  from_header = 0x30,
};

uint64_t encoded_number(Cursor& in, uint8_t encoding) {
  // clang-format off
  switch (encoding & 0x0f) {
    case absolute: case unsigned_8: case signed_8: return in.fixed<uint64_t>();
    case unsigned_leb: return in.unsigned_leb();
    case unsigned_2: return in.fixed<uint16_t>();
    case unsigned_4: return in.fixed<uint32_t>();
    case signed_leb: return in.signed_leb();
    case signed_2: return in.fixed<int16_t>();
    case signed_4: return in.fixed<int32_t>();
    default: in.invalidate(); return 0;
  }
  // clang-format on
}

uint64_t encoded_address(Cursor& in, uint8_t encoding) {
  uint64_t base = (encoding & 0x70) == from_here ? in.address() : 0;
  return base + encoded_number(in, encoding);
}

Cursor cursor_at(const UnwindTable& table, uint64_t address) {
  Cursor in(table.segment, table.segment_address);
  in.take(address - table.segment_address);
  return in;
}

Cursor take_record(Cursor& in) {
  uint64_t size = in.fixed<uint32_t>();
  return in.take(size == UINT32_MAX ? in.fixed<uint64_t>() : size);
}

struct CommonEntry {
  UnwindEntry defaults;
  uint8_t address_encoding = absolute;
  bool has_augmentation_data = false;
};

std::optional<CommonEntry> read_common(Cursor at) {
  Cursor in = take_record(at);
  CommonEntry common;
  if (in.fixed<uint32_t>() != 0)
    return std::nullopt;
  uint8_t version = in.byte();
  Cursor letters = in;
  while (in.byte() != 0) {
  }
  common.defaults.code_alignment = in.unsigned_leb();
  common.defaults.data_alignment = in.signed_leb();
  version == 1 ? in.byte() : in.unsigned_leb();  // the return address's column, always rip's

  uint8_t letter = letters.byte();
  common.has_augmentation_data = letter == 'z';
  if (letter != 0 && letter != 'z')
    return std::nullopt;
  Cursor data = in.take(common.has_augmentation_data ? in.unsigned_leb() : 0);
  for (; letter != 0; letter = letters.byte()) {
    if (letter == 'R')
      common.address_encoding = data.byte();
    else if (letter == 'P')
      encoded_number(data, data.byte());
    else if (letter == 'L')
      data.byte();
    else if (letter == 'S')
      common.defaults.signal_frame = true;
  }
  common.defaults.common_program = in.rest();
  return in.ok() && data.ok() ? std::optional(common) : std::nullopt;
}

std::optional<UnwindEntry> read_entry(const UnwindTable& table, Cursor in) {
  uint64_t here = in.address();
  uint32_t distance = in.fixed<uint32_t>();
  if (distance == 0)
    return std::nullopt;
  std::optional<CommonEntry> common = read_common(cursor_at(table, here - distance));
  if (!common)
    return std::nullopt;
  UnwindEntry entry = common->defaults;
  entry.start = encoded_address(in, common->address_encoding);
  entry.end = entry.start + encoded_number(in, common->address_encoding);
  if (common->has_augmentation_data)
    in.take(in.unsigned_leb());
  entry.program = in.rest();
  return in.ok() ? std::optional(entry) : std::nullopt;
}

std::optional<UnwindEntry> search_in_order(const UnwindTable& table, uint64_t frames,
                                           uint64_t address) {
  std::optional<UnwindEntry> best;
  Cursor in = cursor_at(table, frames);
  for (Cursor record = take_record(in); !record.at_end(); record = take_record(in)) {
    std::optional<UnwindEntry> entry = read_entry(table, record);
    if (!entry || entry->start > address)
      continue;
    if (address < entry->end)
      return entry;
    if (!best || entry->start > best->start)
      best = entry;
  }
  return best;
}

}  // namespace

std::optional<UnwindEntry> entry_before(const UnwindTable& table, uint64_t address) {
  if (table.header_address == 0)
    return search_in_order(table, table.frames_address, address);

  Cursor in = cursor_at(table, table.header_address);
  auto [version, frames_encoding, count_encoding, row_encoding] =
      in.fixed<std::array<uint8_t, 4>>();
  uint64_t frames = encoded_address(in, frames_encoding);
  if (version != 1 || !in.ok())
    return std::nullopt;
  if (row_encoding != (from_header | signed_4))
    return search_in_order(table, frames, address);

  struct Row {
    int32_t start;
    int32_t entry;
  };
  uint64_t count = encoded_number(in, count_encoding);
  if (count > in.rest().size() / sizeof(Row))
    return std::nullopt;
  auto row = [&](uint64_t index) {
    return Cursor(in.rest().subspan(index * sizeof(Row))).fixed<Row>();
  };
  uint64_t low = 0;
  for (uint64_t high = count; low < high;) {
    uint64_t middle = (low + high) / 2;
    if (table.header_address + row(middle).start <= address)
      low = middle + 1;
    else
      high = middle;
  }
  if (low == 0)
    return std::nullopt;
  Cursor record = cursor_at(table, table.header_address + row(low - 1).entry);
  return read_entry(table, take_record(record));
}

}  // namespace strata::walk
