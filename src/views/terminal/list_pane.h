// The panes whose rows are fixed: callers and callees, findings, metrics and help.
#pragma once

#include <vector>

#include "views/terminal/pane.h"

namespace strata::terminal {

class ListPane : public Pane {
 public:
  ListPane(std::string title, std::string headings)
      : title_(std::move(title)), headings_(std::move(headings)) {}

  void add(Line line, FunctionId function = {}) { rows_.emplace_back(std::move(line), function); }

  std::string title() const override { return title_; }
  std::string headings() const override { return headings_; }
  size_t size() const override { return rows_.size(); }
  Line row(size_t index) const override { return rows_[index].first; }
  FunctionId function() const override {
    return rows_.empty() ? FunctionId::none : rows_[cursor].second;
  }

 private:
  std::string title_;
  std::string headings_;
  std::vector<std::pair<Line, FunctionId>> rows_;
};

/// `text` in lines of at most `width`. The first begins with `prefix`; the others are indented as
/// far.
std::vector<std::string> wrapped(std::string_view text, int width, std::string_view prefix);

/// `function` between its callers and its callees, and then its name in full.
std::unique_ptr<Pane> callers_pane(const Analysis& analysis, FunctionId function, int width);

/// Each finding in full, and the report's tables of the heap, of MPI and of OpenMP.
std::unique_ptr<Pane> findings_pane(const Analysis& analysis, int width);

/// A row for each of the profile's metrics, in order, with the cursor on the selected one.
std::unique_ptr<Pane> metrics_pane(const Selection& selection);

std::unique_ptr<Pane> help_pane();

}  // namespace strata::terminal
