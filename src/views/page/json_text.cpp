#include "views/page/json_text.h"

#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>

#include <charconv>
#include <cmath>
#include <cstdint>

#include "base/printable.h"

namespace strata::page {

Json quoted(std::string_view text) {
  std::string escaped =
      absl::StrReplaceAll(printable(text), {{"\\", "\\\\"}, {"\"", "\\\""}, {"<", "\\u003c"}});
  return absl::StrCat("\"", escaped, "\"");
}

Json number(double value) {
  char digits[32];
  bool whole = std::abs(value) < 1e18 && value == std::trunc(value);
  auto result = whole ? std::to_chars(digits, std::end(digits), static_cast<int64_t>(value))
                      : std::to_chars(digits, std::end(digits), value);
  return {digits, result.ptr};
}

Json boolean(bool value) { return value ? "true" : "false"; }

Json list(const std::vector<Json>& items) {
  return absl::StrCat("[", absl::StrJoin(items, ","), "]");
}

Json object(const Members& members) {
  Json text = "{";
  for (const auto& [name, value] : members)
    absl::StrAppend(&text, text.size() > 1 ? ",\"" : "\"", name, "\":", value);
  text += '}';
  return text;
}

void Numbers::add(double value) {
  if (!text_.empty())
    text_ += ',';
  text_ += number(coding_ == steps ? value - last_ : value);
  last_ = value;
}

Columns::Columns(std::initializer_list<Heading> headings) {
  for (const Heading& heading : headings)
    columns_.emplace_back(heading.name, Numbers(heading.coding));
}

Members Columns::members() const {
  Members members;
  for (const auto& [name, numbers] : columns_)
    members.emplace_back(name, numbers.json());
  return members;
}

}  // namespace strata::page
