// Reads the fields of a binary file, never past its end.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

#include "formats/common/malformed.h"

namespace strata::formats {

class Bytes {
 public:
  /// `what` is blamed when a field is missing. With `swapped`, numbers are big-endian.
  explicit Bytes(std::string_view bytes, const char* what = "the file", bool swapped = false)
      : bytes_(bytes), what_(what), swapped_(swapped) {}

  std::string_view take(uint64_t size) {
    if (size > left())
      reject("{} is cut off: {} more bytes should follow, but {} do", what_, size, left());
    offset_ += size;
    return bytes_.substr(offset_ - size, size);
  }

  /// `count` items of `size` bytes each.
  std::string_view take(uint64_t count, uint64_t size) {
    uint64_t total = 0;
    return take(__builtin_mul_overflow(count, size, &total) ? UINT64_MAX : total);
  }

  template <class Number>
  Number get() {
    std::array<char, sizeof(Number)> raw;
    std::memcpy(raw.data(), take(raw.size()).data(), raw.size());
    if (swapped_)
      std::ranges::reverse(raw);
    return std::bit_cast<Number>(raw);
  }

  uint8_t u8() { return get<uint8_t>(); }
  uint16_t u16() { return get<uint16_t>(); }
  uint32_t u32() { return get<uint32_t>(); }
  uint64_t u64() { return get<uint64_t>(); }
  /// A pointer of 4 or 8 bytes.
  uint64_t word(size_t width) { return width == 4 ? u32() : u64(); }

  /// The text in a field of `size` bytes that is padded with zeros.
  std::string_view padded_text(uint64_t size) {
    std::string_view field = take(size);
    return field.substr(0, field.find('\0'));
  }

  size_t offset() const { return offset_; }
  size_t left() const { return bytes_.size() - offset_; }
  std::string_view rest() const { return bytes_.substr(offset_); }
  std::string place() const { return fmt::format("byte {}", offset_); }

 private:
  std::string_view bytes_;
  const char* what_;
  bool swapped_;
  size_t offset_ = 0;
};

}  // namespace strata::formats
