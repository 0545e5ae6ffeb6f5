#include "views/text/style.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

namespace strata {
namespace {

std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  return value ? value : "";
}

bool continues_character(char byte) { return (byte & 0xc0) == 0x80; }

size_t character_size(std::string_view text) {
  return std::find_if_not(text.begin() + 1, text.end(), continues_character) - text.begin();
}

/// The longest start of `text` that fits.
std::string_view head(std::string_view text, size_t width) {
  size_t end = 0;
  for (size_t used = 0; end < text.size();) {
    size_t size = character_size(text.substr(end));
    used += display_width(text.substr(end, size));
    if (used > width)
      break;
    end += size;
  }
  return text.substr(0, end);
}

}  // namespace

std::string TextStyle::paint(std::string_view code, std::string_view text) const {
  return colour && !text.empty() ? fmt::format("\033[{}m{}\033[0m", code, text) : std::string(text);
}

std::string TextStyle::heat(std::string_view text, double share) const {
  return share >= 5 ? paint(share >= 20 ? "31" : "33", text) : std::string(text);
}

TextStyle style_for(int descriptor) {
  TextStyle style;
  winsize size{};
  size_t columns = 0;
  if (ioctl(descriptor, TIOCGWINSZ, &size) == 0 && size.ws_col > 0)
    style.width = size.ws_col;
  else if (absl::SimpleAtoi(std::string(variable("COLUMNS")), &columns) && columns > 0)
    style.width = columns;
  style.width = std::clamp<size_t>(style.width, 40, any_width);
  style.colour = isatty(descriptor) && variable("NO_COLOR").empty() && variable("TERM") != "dumb";
  return style;
}

size_t display_width(std::string_view text) {
  size_t width = 0;
  while (!text.empty()) {
    size_t size = text.front() == '\033' ? text.find('m') + 1 : character_size(text);
    // What fmt pads a character with tells how many columns it takes.
    if (text.front() != '\033')
      width += size == 1 ? 1 : 2 - (fmt::formatted_size("{:2}", text.substr(0, size)) - size);
    text.remove_prefix(std::max<size_t>(size, 1));
  }
  return width;
}

std::string elide(std::string_view text, size_t width) {
  if (text.size() <= width || display_width(text) <= width)
    return std::string(text);
  std::string_view start = head(text, width / 2);
  size_t room = width - std::min(width, display_width(start) + 1);
  size_t end = text.size() - std::min(text.size(), 4 * room);
  while (end < text.size() &&
         (continues_character(text[end]) || display_width(text.substr(end)) > room))
    ++end;
  return fmt::format("{}…{}", start, text.substr(end));
}

std::string wrap(std::string_view text, size_t width, std::string_view prefix,
                 std::string_view indent) {
  std::string result(prefix);
  size_t used = display_width(prefix);
  bool first = true;
  for (absl::string_view piece : absl::StrSplit(absl::string_view(text.data(), text.size()), ' ')) {
    std::string word = elide({piece.data(), piece.size()}, width - indent.size());
    size_t size = display_width(word);
    if (!first && used + 1 + size > width) {
      result += fmt::format("\n{}", indent);
      used = indent.size();
    } else if (!first) {
      result += ' ';
      ++used;
    }
    result += word;
    used += size;
    first = false;
  }
  return result + '\n';
}

}  // namespace strata
