#include "views/terminal/tree_pane.h"

#include <algorithm>

namespace strata::terminal {

void TreePane::open(size_t index) {
  std::vector<Branch> added = below(rows_[index]);
  for (Branch& branch : added)
    branch.depth = rows_[index].depth + 1;
  rows_.insert(rows_.begin() + index + 1, std::make_move_iterator(added.begin()),
               std::make_move_iterator(added.end()));
}

void TreePane::close(size_t index) {
  auto first = rows_.begin() + index + 1;
  rows_.erase(first, std::find_if(first, rows_.end(), [&](const Branch& row) {
                return row.depth <= rows_[index].depth;
              }));
}

bool TreePane::has_open_rows() const {
  return std::ranges::any_of(rows_, [](const Branch& row) { return row.depth > 0; });
}

Span TreePane::lead(size_t index) const {
  // Indentation slides with the cursor, so that a deep branch stays in sight.
  size_t hidden = std::max<size_t>(rows_[cursor].depth / 8, 1) * 8 - 8;
  size_t depth = std::max(rows_[index].depth, hidden) - hidden;
  const char* sign = is_open(index) ? "- " : below(rows_[index]).empty() ? "  " : "+ ";
  return {std::string(std::min<size_t>(depth, 24) * 2, ' ') + sign, Style::faint};
}

bool TreePane::press(int key) {
  if (rows_.empty())
    return false;
  bool toggles = key == enter || key == '+';
  if (is_open(cursor) && (toggles || key == left)) {
    close(cursor);
  } else if (is_open(cursor) && key == right) {
    ++cursor;
  } else if (toggles || key == right) {
    // A chain without forks opens in one go.
    size_t index = cursor;
    for (size_t before = size(); open(index), size() == before + 1; ++before)
      ++index;
  } else if (key == left && rows_[cursor].depth > 0) {
    for (size_t depth = rows_[cursor].depth; rows_[cursor].depth >= depth;)
      --cursor;
  } else {
    return false;
  }
  return true;
}

}  // namespace strata::terminal
