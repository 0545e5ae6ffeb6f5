// A table that the page shows and sorts without knowing what it is about.
#pragma once

#include <string>
#include <vector>

#include "views/page/json_text.h"

namespace strata::page {

class Sheet {
 public:
  struct Heading {
    std::string label;
    /// As a metric's; or `share` for a part of 1, `id` for a number that names, `text`.
    std::string unit;
    std::string hint{};
  };

  Sheet(std::string label, std::vector<Heading> headings)
      : label_(std::move(label)), headings_(std::move(headings)), cells_(headings_.size()) {}

  /// `function` is the page's number of the one that the row leads to, or 0.
  template <class... Cells>
  void add(uint32_t function, const Cells&... cells) {
    size_t column = 0;
    functions_.add(function);
    (put(cells_[column++], cells), ...);
  }

  Json json() const;

 private:
  static void put(Json& column, double value);
  static void put(Json& column, std::string_view text);

  std::string label_;
  std::vector<Heading> headings_;
  std::vector<Json> cells_;  ///< for each column, with commas between them
  Numbers functions_;
};

}  // namespace strata::page
