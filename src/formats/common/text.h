// Takes text apart into lines, words and numbers.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"

namespace strata::formats {

/// `bytes` without its byte order mark; UTF-16 is converted into `storage`.
Result<std::string_view> as_utf8(std::string_view bytes, std::string& storage);

constexpr bool is_blank(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }

constexpr std::string_view trim_left(std::string_view text) {
  while (!text.empty() && is_blank(text.front()))
    text.remove_prefix(1);
  return text;
}

constexpr std::string_view trim_right(std::string_view text) {
  while (!text.empty() && is_blank(text.back()))
    text.remove_suffix(1);
  return text;
}

constexpr std::string_view trim(std::string_view text) { return trim_left(trim_right(text)); }

constexpr bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

/// Removes `prefix` if `text` begins with it.
constexpr bool skip(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix))
    return false;
  text.remove_prefix(prefix.size());
  return true;
}

constexpr bool skip_suffix(std::string_view& text, std::string_view suffix) {
  if (!text.ends_with(suffix))
    return false;
  text.remove_suffix(suffix.size());
  return true;
}

/// Removes and returns what precedes the first `separator`, or everything. The separator goes too.
std::string_view take_until(std::string_view& text, char separator);
/// Removes the first word and the blanks around it.
std::string_view take_word(std::string_view& text);
std::string_view take_last_word(std::string_view& text);
std::vector<std::string> split_words(std::string_view text);

// Each of these must use up the whole word.
std::optional<uint64_t> to_integer(std::string_view word);
/// With or without `0x`.
std::optional<uint64_t> to_hex(std::string_view word);
/// A comma counts as the decimal mark.
std::optional<double> to_decimal(std::string_view word);

/// Rejects a word that is no whole number, calling it `what`.
uint64_t integer(std::string_view word, std::string_view what);

/// The beginning of `text`, quoted and fit for a message.
std::string excerpt(std::string_view text);

class Lines {
 public:
  explicit Lines(std::string_view text) : rest_(text) {}

  /// The next line, without its line break and trailing blanks. Rejects one past the limit.
  bool next(std::string_view& line);

  std::string_view rest() const { return rest_; }
  size_t number() const { return number_; }
  std::string place() const;

 private:
  std::string_view rest_;
  size_t number_ = 0;
};

/// Whether a line of `text` satisfies `matches`.
bool any_line(std::string_view text, bool (*matches)(std::string_view line));

}  // namespace strata::formats
