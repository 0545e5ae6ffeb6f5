// Pieces of JSON that can stand inside an HTML script element.
#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace strata::page {

using Json = std::string;

/// `text` made printable, with no `<` left that could end the element.
Json quoted(std::string_view text);
Json number(double value);
Json boolean(bool value);
Json list(const std::vector<Json>& items);

using Members = std::vector<std::pair<std::string, Json>>;
Json object(const Members& members);

/// A list of numbers, kept as text.
class Numbers {
 public:
  /// Steps are the differences between neighbours, which pack far smaller for ids and times.
  enum Coding { values, steps };
  explicit Numbers(Coding coding = values) : coding_(coding) {}

  void add(double value);
  Json json() const { return "[" + text_ + "]"; }

 private:
  Coding coding_;
  double last_ = 0;
  std::string text_;
};

/// A table of numbers, as an object with one list for each column.
class Columns {
 public:
  struct Heading {
    const char* name;
    Numbers::Coding coding = Numbers::values;
  };
  Columns(std::initializer_list<Heading> headings);

  template <class... Values>
  void add(Values... values) {
    size_t column = 0;
    (columns_[column++].second.add(static_cast<double>(values)), ...);
  }
  Members members() const;
  Json json() const { return object(members()); }

 private:
  std::vector<std::pair<std::string, Numbers>> columns_;
};

}  // namespace strata::page
