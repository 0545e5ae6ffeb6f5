// Fits text to a terminal: its width, and whether it takes colour.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace strata {

constexpr size_t any_width = SIZE_MAX / 2;

struct TextStyle {
  size_t width = any_width;
  bool colour = false;

  std::string bold(std::string_view text) const { return paint("1", text); }
  std::string dim(std::string_view text) const { return paint("2", text); }
  /// Red for a large share, in percent, and yellow for a middling one.
  std::string heat(std::string_view text, double share) const;

 private:
  std::string paint(std::string_view code, std::string_view text) const;
};

/// A terminal's width, or else `COLUMNS`, or else any. Colour needs a terminal and no `NO_COLOR`.
TextStyle style_for(int descriptor);

/// The columns that `printable` text takes, colour codes aside.
size_t display_width(std::string_view text);

/// `text`, which has no colour, with its middle cut out if it is wider than `width`.
std::string elide(std::string_view text, size_t width);

/// Whole lines of at most `width`. The first begins with `prefix`, the others with `indent`.
std::string wrap(std::string_view text, size_t width, std::string_view prefix,
                 std::string_view indent);

}  // namespace strata
