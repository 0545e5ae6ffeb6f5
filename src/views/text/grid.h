// Lays out a table within a terminal's width.
#pragma once

#include <string>
#include <vector>

#include "views/text/style.h"

namespace strata {

enum class CellKind {
  number,  ///< to the right, and never cut
  name,    ///< to the left; made printable, and cut to fit
  aside,   ///< like a name but dim, and the first to give way
};

struct GridColumn {
  std::string heading;
  CellKind kind = CellKind::number;
  /// If the names have too little room, columns are left out, the highest of these first.
  int dispensable = 0;
};

class Grid {
 public:
  explicit Grid(std::vector<GridColumn> columns) : columns_(std::move(columns)) {}

  /// One cell for each column. Only numbers may have colour.
  void add(std::vector<std::string> cells);

  /// A column in which every cell is empty is left out.
  std::string render(const TextStyle& style) const;

 private:
  std::vector<size_t> widths(size_t room) const;

  std::vector<GridColumn> columns_;
  std::vector<std::vector<std::string>> rows_;
};

}  // namespace strata
