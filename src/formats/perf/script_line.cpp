#include "formats/perf/script_line.h"

#include <algorithm>
#include <cmath>

#include "formats/common/text.h"

namespace strata::formats {
namespace {

constexpr size_t npos = std::string_view::npos;
// Where fields are missing, only the width that a number is padded to tells what it is.
constexpr size_t address_width = 16;
constexpr size_t period_width = 10;

size_t offset_in(std::string_view text, std::string_view part) { return part.data() - text.data(); }

/// The width of `word` with the spaces before it.
size_t padded_width(std::string_view text, std::string_view word) {
  size_t start = offset_in(text, word);
  return start - trim_right(text.substr(0, start)).size() + word.size();
}

/// The first word that satisfies `matches`, or an empty view.
template <class Matches>
std::string_view find_word(std::string_view text, Matches matches) {
  for (text = trim(text); !text.empty();) {
    if (std::string_view word = take_word(text); matches(word))
      return word;
  }
  return {};
}

std::optional<int64_t> to_time(std::string_view word) {
  if (!skip_suffix(word, ":") || word.find_first_of(".,") == npos || !is_digit(word.front()))
    return std::nullopt;
  std::optional<double> seconds = to_decimal(word);
  return seconds && *seconds < 9e9 ? std::optional(std::llround(*seconds * 1e9)) : std::nullopt;
}

bool is_event(std::string_view word) {
  return word.size() > 1 && word.ends_with(':') && !word.ends_with("::");
}

bool is_processor(std::string_view word) {
  return skip(word, "[") && skip_suffix(word, "]") && (word == "-01" || to_integer(word));
}

std::optional<int32_t> to_id(std::string_view word) {
  if (word == "-1")
    return -1;
  std::optional<uint64_t> id = to_integer(word);
  return id && *id <= INT32_MAX ? std::optional<int32_t>(*id) : std::nullopt;
}

/// Reads `command pid/tid [processor]`, from the right, since a command can hold anything.
void parse_task(std::string_view text, ScriptSample& sample) {
  std::string_view rest = text;
  std::string_view word = take_last_word(rest);
  // `-F misc` adds letters for the processor's mode.
  if (!rest.empty() && word.size() <= 2 && word.find_first_not_of("KUHGg") == npos) {
    text = rest;
    word = take_last_word(rest);
  }
  if (is_processor(word)) {
    sample.certain = true;
    text = rest;
    word = take_last_word(rest);
  }
  std::optional<int32_t> pid = to_id(word.substr(0, word.find('/')));
  std::optional<int32_t> tid = to_id(word.substr(word.find('/') + 1));
  if (pid && tid) {
    sample.pid = contains(word, "/") ? *pid : 0;
    sample.tid = *tid;
    text = rest;
  }
  sample.command = trim(text);
}

/// Removes the period from the end of a task's fields, where it follows the pid directly.
void take_trailing_period(std::string_view& text, ScriptSample& sample) {
  std::string_view rest = text;
  std::string_view word = take_last_word(rest);
  std::optional<uint64_t> period = to_integer(word);
  std::string_view earlier = rest;
  std::string_view before = take_last_word(earlier);
  bool after_task =
      is_processor(before) || (to_id(before.substr(before.find('/') + 1)) && !earlier.empty());
  if (period && (after_task || padded_width(text, word) >= period_width)) {
    sample.period = period;
    text = rest;
  }
}

/// Where the module's opening bracket is. Both names and paths can hold brackets of their own.
size_t module_start(std::string_view text) {
  if (!text.ends_with(')'))
    return npos;
  int depth = 0;
  for (size_t i = text.size(); i-- > 0;) {
    depth += (text[i] == ')') - (text[i] == '(');
    if (depth == 0)
      return i == 0 || is_blank(text[i - 1]) ? i : npos;
  }
  return npos;
}

}  // namespace

std::optional<ScriptFrame> parse_script_frame(std::string_view line) {
  std::optional<uint64_t> address = to_hex(take_word(line));
  if (!address)
    return std::nullopt;
  ScriptFrame frame{*address};
  frame.inlined = skip_suffix(line, " (inlined)");
  if (size_t open = module_start(line); open != npos) {
    frame.module = line.substr(open + 1, line.size() - open - 2);
    line = trim_right(line.substr(0, open));
    if (size_t offset = frame.module.rfind("+0x"); offset != npos)
      frame.module = frame.module.substr(0, offset);
  }
  if (size_t offset = line.rfind("+0x"); offset != npos && to_hex(line.substr(offset + 1)))
    line = line.substr(0, offset);
  frame.name = line;
  return frame;
}

std::string_view trailing_frame(std::string_view rest) {
  // `-F addr` puts the address of the data before that of the code, so the last one counts.
  std::string_view frame;
  for (std::string_view words = trim(rest); !words.empty();) {
    std::string_view word = take_word(words);
    if (to_hex(word) && padded_width(rest, word) >= address_width)
      frame = rest.substr(offset_in(rest, word));
  }
  std::optional<ScriptFrame> unpadded = frame.empty() ? parse_script_frame(rest) : std::nullopt;
  return unpadded && !unpadded->module.empty() ? trim(rest) : frame;
}

ScriptSample parse_script_sample(std::string_view line) {
  ScriptSample sample;
  auto after = [&](std::string_view word) {
    return line.substr(offset_in(line, word) + word.size());
  };
  std::string_view time = find_word(line, to_time);
  if (!time.empty()) {
    sample.time = *to_time(time);
    sample.certain = true;
    parse_task(line.substr(0, offset_in(line, time)), sample);
    sample.rest = after(time);
    std::string_view words = sample.rest;
    std::string_view word = take_word(words);
    std::string_view next = take_word(words);
    if (to_integer(word) && (is_event(next) || padded_width(line, word) < address_width)) {
      sample.period = to_integer(word);
      sample.rest = after(word);
      word = next;
    }
    if (is_event(word)) {
      sample.event = word.substr(0, word.size() - 1);
      sample.rest = after(word);
    }
    return sample;
  }

  std::string_view task = line;
  if (std::string_view event = find_word(line, is_event); !event.empty()) {
    sample.event = event.substr(0, event.size() - 1);
    sample.rest = after(event);
    task = line.substr(0, offset_in(line, event));
  } else if (std::string_view frame = trailing_frame(line); !frame.empty()) {
    task = trim_right(line.substr(0, offset_in(line, frame)));
    sample.rest = line.substr(task.size());
  }
  take_trailing_period(task, sample);
  parse_task(task, sample);
  return sample;
}

}  // namespace strata::formats
