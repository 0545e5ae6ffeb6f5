// Builds a C string in memory that the caller provides.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string_view>

namespace strata::agent {

/// What does not fit is dropped; the text always ends in a zero.
class TextBuffer {
 public:
  explicit TextBuffer(std::span<char> room) : room_(room) { room_[0] = '\0'; }

  TextBuffer& operator<<(std::string_view text) {
    size_t size = std::min(text.size(), room_.size() - 1 - size_);
    __builtin_memcpy(room_.data() + size_, text.data(), size);
    size_ += size;
    room_[size_] = '\0';
    return *this;
  }

  TextBuffer& number(uint64_t value, unsigned base) {
    if (value >= base)
      number(value / base, base);
    return *this << std::string_view(&"0123456789abcdef"[value % base], 1);
  }

  char* c_str() const { return room_.data(); }
  std::string_view view() const { return {room_.data(), size_}; }

 private:
  std::span<char> room_;
  size_t size_ = 0;
};

}  // namespace strata::agent
