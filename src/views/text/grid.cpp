#include "views/text/grid.h"

#include <algorithm>
#include <utility>

#include "base/printable.h"

namespace strata {
namespace {

constexpr size_t gap = 2;
/// Without a limit on width, a name that is longer than this pushes its own row out.
constexpr size_t widest_padding = 60;
constexpr size_t narrowest_name = 30;
constexpr size_t narrowest_aside = 16;

}  // namespace

void Grid::add(std::vector<std::string> cells) {
  for (size_t column = 0; column < columns_.size(); ++column) {
    if (columns_[column].kind != CellKind::number)
      cells[column] = printable(cells[column]);
  }
  rows_.push_back(std::move(cells));
}

std::vector<size_t> Grid::widths(size_t room) const {
  std::vector<size_t> wanted(columns_.size());
  std::vector<size_t> sizes(columns_.size());
  for (size_t column = 0; column < columns_.size(); ++column) {
    for (const std::vector<std::string>& row : rows_)
      wanted[column] = std::max(wanted[column], display_width(row[column]));
    if (wanted[column] > 0)
      wanted[column] = std::max(wanted[column], columns_[column].heading.size());
    CellKind kind = columns_[column].kind;
    sizes[column] = std::min(wanted[column], kind == CellKind::number ? any_width
                                             : kind == CellKind::name ? narrowest_name
                                                                      : narrowest_aside);
  }
  auto used = [&] {
    size_t sum = 0;
    for (size_t size : sizes)
      sum += size > 0 ? size + gap : 0;
    return sum - std::min(sum, gap);
  };
  for (int rank = std::ranges::max(columns_, {}, &GridColumn::dispensable).dispensable; rank > 0;
       --rank) {
    for (size_t column = 0; column < columns_.size() && used() > room; ++column)
      sizes[column] = columns_[column].dispensable == rank ? 0 : sizes[column];
  }
  for (CellKind kind : {CellKind::name, CellKind::aside}) {
    for (size_t column = 0; column < columns_.size(); ++column) {
      if (columns_[column].kind == kind && sizes[column] > 0) {
        size_t others = used() - sizes[column];
        sizes[column] = std::min(wanted[column], std::max(room, others + 8) - others);
      }
    }
  }
  return sizes;
}

std::string Grid::render(const TextStyle& style) const {
  std::vector<size_t> sizes = widths(style.width);
  auto line = [&](const std::vector<std::string>& cells, bool is_heading) {
    std::string text;
    size_t owed = 0;
    for (size_t column = 0; column < columns_.size(); ++column) {
      if (sizes[column] == 0)
        continue;
      CellKind kind = columns_[column].kind;
      std::string cell =
          kind == CellKind::number ? cells[column] : elide(cells[column], sizes[column]);
      size_t size =
          style.width == any_width ? std::min(sizes[column], widest_padding) : sizes[column];
      size_t padding = size - std::min(size, display_width(cell));
      owed += kind == CellKind::number ? padding : 0;
      if (!cell.empty())
        text.append(std::exchange(owed, 0), ' ')
            .append(kind == CellKind::aside && !is_heading ? style.dim(cell) : cell);
      owed += gap + (kind == CellKind::number ? 0 : padding);
    }
    return (is_heading ? style.bold(text) : text) + '\n';
  };
  std::vector<std::string> headings;
  headings.reserve(columns_.size());
  for (const GridColumn& column : columns_)
    headings.push_back(column.heading);
  std::string text = rows_.empty() ? "" : line(headings, true);
  for (const std::vector<std::string>& row : rows_)
    text += line(row, false);
  return text;
}

}  // namespace strata
