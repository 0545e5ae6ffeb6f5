// The panes whose rows are fixed: callers and callees, findings, and help.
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

/// `function` between its callers and its callees.
std::unique_ptr<Pane> callers_pane(const Analysis& analysis, FunctionId function);

/// Each finding in full, wrapped to `width`.
std::unique_ptr<Pane> findings_pane(const Analysis& analysis, int width);

std::unique_ptr<Pane> help_pane();

}  // namespace strata::terminal
