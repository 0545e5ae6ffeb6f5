#include "formats/common/text.h"

#include <iconv.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "base/printable.h"
#include "formats/common/limits.h"
#include "formats/common/malformed.h"

namespace strata::formats {
namespace {

template <class Number, class... Base>
std::optional<Number> parse_whole(std::string_view word, Base... base) {
  Number value{};
  auto [stop, error] = std::from_chars(word.begin(), word.end(), value, base...);
  return error == std::errc() && stop == word.end() ? std::optional(value) : std::nullopt;
}

}  // namespace

Result<std::string_view> as_utf8(std::string_view bytes, std::string& storage) {
  if (skip(bytes, "\xef\xbb\xbf") ||
      !(bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff")))
    return bytes;
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  if (converter == reinterpret_cast<iconv_t>(-1))
    return fail("it is UTF-16, which this system cannot convert; save it as UTF-8");
  storage.resize(bytes.size() / 2 * 3);
  char* from = const_cast<char*>(bytes.data());
  char* to = storage.data();
  size_t unread = bytes.size();
  size_t room = storage.size();
  iconv(converter, &from, &unread, &to, &room);
  iconv_close(converter);
  if (unread)
    return fail("byte {}: the UTF-16 text is cut off or damaged", bytes.size() - unread);
  storage.resize(storage.size() - room);
  return storage;
}

std::string_view take_until(std::string_view& text, char separator) {
  std::string_view part = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(part.size() + 1, text.size()));
  return part;
}

std::string_view take_word(std::string_view& text) {
  text = trim_left(text);
  std::string_view word = text.substr(0, std::ranges::find_if(text, is_blank) - text.begin());
  text = trim_left(text.substr(word.size()));
  return word;
}

std::string_view take_last_word(std::string_view& text) {
  text = trim_right(text);
  std::string_view word = text.substr(text.find_last_of(" \t") + 1);
  text = trim_right(text.substr(0, text.size() - word.size()));
  return word;
}

std::vector<std::string> split_words(std::string_view text) {
  std::vector<std::string> words;
  for (text = trim(text); !text.empty();)
    words.emplace_back(take_word(text));
  return words;
}

std::optional<uint64_t> to_integer(std::string_view word) { return parse_whole<uint64_t>(word); }

std::optional<uint64_t> to_hex(std::string_view word) {
  skip(word, "0x");
  return parse_whole<uint64_t>(word, 16);
}

std::optional<double> to_decimal(std::string_view word) {
  std::string spelled(word);
  std::ranges::replace(spelled, ',', '.');
  std::optional<double> value = parse_whole<double>(spelled);
  return value && std::isfinite(*value) ? value : std::nullopt;
}

uint64_t integer(std::string_view word, std::string_view what) {
  std::optional<uint64_t> value = to_integer(trim(word));
  if (!value)
    reject("{} should be a whole number, not {}", what, excerpt(word));
  return *value;
}

std::string excerpt(std::string_view text) {
  constexpr size_t shown = 40;
  return fmt::format("'{}{}'", printable(text.substr(0, shown)), text.size() > shown ? "..." : "");
}

bool Lines::next(std::string_view& line) {
  if (rest_.empty())
    return false;
  ++number_;
  line = take_until(rest_, '\n');
  if (line.size() > limits::line_bytes)
    reject("the line is longer than the limit of {} MiB", limits::line_bytes >> 20);
  line = trim_right(line);
  return true;
}

std::string Lines::place() const { return fmt::format("line {}", number_); }

bool any_line(std::string_view text, bool (*matches)(std::string_view line)) {
  while (!text.empty()) {
    if (matches(trim_right(take_until(text, '\n'))))
      return true;
  }
  return false;
}

}  // namespace strata::formats
