#include "views/terminal/tree_pane.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <map>

#include "analysis/names.h"
#include "analysis/units.h"

namespace strata::terminal {
namespace {

/// Some cost, and the node of the call tree that it has been followed to.
struct Trail {
  NodeId node{};
  Cost cost = 0;
};

struct Branch {
  FunctionId function{};
  Cost self = 0;
  Cost inclusive = 0;
  std::vector<Trail> trails;
  size_t depth = 0;
};

class TreePane : public Pane {
 public:
  explicit TreePane(const Analysis& analysis) : analysis_(analysis), tree_(analysis.tree) {}

  size_t size() const override { return rows_.size(); }
  FunctionId function() const override {
    return rows_.empty() ? FunctionId::none : rows_[cursor].function;
  }
  bool press(int key) override;

 protected:
  /// The dearest first.
  virtual std::vector<Branch> below(const Branch& branch) const = 0;

  bool is_open(size_t index) const {
    return index + 1 < size() && rows_[index + 1].depth > rows_[index].depth;
  }
  void open(size_t index);
  /// The indentation, and the sign that tells whether the row opens.
  Span lead(size_t index) const;
  std::string caveat() const {
    return tree_.estimated ? " (stacks are estimated from callers and callees)" : "";
  }

  const Analysis& analysis_;
  const CallTree& tree_;
  std::vector<Branch> rows_;

 private:
  void close(size_t index);
};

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

class TopDownPane : public TreePane {
 public:
  TopDownPane(const Analysis& analysis, FunctionId wanted) : TreePane(analysis) {
    rows_ = branches_of(NodeId::root);
    NodeId dearest = NodeId::root;
    Cost most = 0;
    for (NodeId node : tree_.nodes.ids()) {
      if (tree_.nodes[node].function == wanted && tree_.nodes[node].inclusive > most) {
        dearest = node;
        most = tree_.nodes[node].inclusive;
      }
    }
    std::vector<NodeId> path;
    for (NodeId node = dearest; node != NodeId::root; node = tree_.nodes[node].parent)
      path.push_back(node);
    for (; !path.empty(); path.pop_back()) {
      while (rows_[cursor].trails[0].node != path.back())
        ++cursor;
      open(cursor);
    }
  }

  std::string title() const override { return "Call tree" + caveat(); }
  std::string headings() const override { return "  Incl.    Self  Where            Function"; }
  Line row(size_t index) const override {
    const Branch& branch = rows_[index];
    return {{analysis_.share(branch.inclusive), analysis_.share(branch.self),
             analysis_.origin_of(branch.function), lead(index),
             analysis_.name_of(branch.function)}};
  }

 private:
  std::vector<Branch> branches_of(NodeId parent) const {
    std::vector<Branch> branches;
    for (NodeId id : analysis_.children[parent]) {
      const CallNode& node = tree_.nodes[id];
      branches.push_back({node.function, node.self, node.inclusive, {{id}}});
    }
    return branches;
  }
  std::vector<Branch> below(const Branch& branch) const override {
    return branches_of(branch.trails[0].node);
  }
};

class FunctionPane : public TreePane {
 public:
  FunctionPane(const Analysis& analysis, Zoom zoom) : TreePane(analysis), zoom_(std::move(zoom)) {
    list();
  }

  std::string title() const override;
  std::string headings() const override {
    return fmt::format("   Self   Incl. {:>{}}{} Where            Function, then its callers",
                       by_inclusive_ ? "Incl. cost " : "Self cost ", cost_width() + 1,
                       has_calls() ? "        Calls " : "");
  }
  Line row(size_t index) const override;
  bool press(int key) override {
    if (key != 's')
      return TreePane::press(key);
    by_inclusive_ = !by_inclusive_;
    list();
    return true;
  }

 private:
  Cost ranking(const Branch& branch) const {
    return by_inclusive_ ? branch.inclusive : branch.self;
  }
  bool has_calls() const { return analysis_.graph.has_calls && zoom_.function == FunctionId::none; }
  std::string amount(Cost cost) const { return format_cost(cost, analysis_.selection.metric.unit); }
  size_t cost_width() const { return std::max<size_t>(10, amount(analysis_.graph.total).size()); }
  Table<FunctionId, Branch> gather() const;
  void list();
  std::vector<Branch> below(const Branch& branch) const override;

  Zoom zoom_;
  bool by_inclusive_ = false;
};

std::string FunctionPane::title() const {
  std::string text = by_inclusive_ ? "Functions by inclusive cost" : "Functions by self cost";
  if (zoom_.function != FunctionId::none)
    text += ", under " + analysis_.name_of(zoom_.function).text;
  if (!zoom_.origin.empty())
    text += ", in " + zoom_.origin;
  if (!zoom_.search.empty())
    text += fmt::format(", matching \"{}\"", zoom_.search);
  return text + caveat();
}

Line FunctionPane::row(size_t index) const {
  const Branch& branch = rows_[index];
  Cost cost = ranking(branch);
  Line line{{analysis_.share(branch.self),
             analysis_.share(branch.inclusive),
             {fmt::format("{:>{}} ", cost != 0 ? amount(cost) : "", cost_width())}}};
  if (has_calls()) {
    std::optional<uint64_t> calls = analysis_.graph.functions[branch.function].calls;
    line.spans.push_back(
        {fmt::format("{:>13} ", calls && branch.depth == 0 ? format_count(*calls) : "")});
  }
  line.spans.insert(line.spans.end(), {analysis_.origin_of(branch.function), lead(index),
                                       analysis_.name_of(branch.function)});
  return line;
}

/// Each function's cost under the zoomed one, and the nodes where it arises.
Table<FunctionId, Branch> FunctionPane::gather() const {
  Table<FunctionId, Branch> branches(analysis_.graph.functions.size());
  Table<FunctionId, uint32_t> on_stack(branches.size());
  auto inside = [&] { return zoom_.function == FunctionId::none || on_stack[zoom_.function] > 0; };
  Table<FunctionId, uint32_t> nested(branches.size());
  auto enter = [&](NodeId id) {
    const CallNode& node = tree_.nodes[id];
    ++on_stack[node.function];
    if (inside()) {
      Branch& branch = branches[node.function];
      Cost inclusive = nested[node.function]++ ? 0 : node.inclusive;
      branch.self += node.self;
      branch.inclusive += inclusive;
      if (Cost cost = by_inclusive_ ? inclusive : node.self; cost != 0)
        branch.trails.push_back({id, cost});
    }
    return true;
  };
  walk(analysis_.children, enter, [&](NodeId id) {
    nested[tree_.nodes[id].function] -= inside();
    --on_stack[tree_.nodes[id].function];
  });
  return branches;
}

void FunctionPane::list() {
  const Profile& profile = analysis_.selection.profile;
  Table<FunctionId, Branch> branches = gather();
  std::string wanted = absl::AsciiStrToLower(zoom_.search);
  rows_.clear();
  for (FunctionId id : by_self_cost(analysis_.graph, profile)) {
    Branch& branch = branches[id];
    branch.function = id;
    // The graph is exact even where the tree is estimated.
    if (zoom_.function == FunctionId::none) {
      branch.self = analysis_.graph.functions[id].self;
      branch.inclusive = analysis_.graph.functions[id].inclusive;
    } else if (branch.inclusive == 0) {
      continue;
    }
    if ((zoom_.origin.empty() || origin(profile, id) == zoom_.origin) &&
        absl::AsciiStrToLower(profile.functions[id].name).find(wanted) != std::string::npos)
      rows_.push_back(std::move(branch));
  }
  std::ranges::stable_sort(rows_, std::greater(),
                           [&](const Branch& branch) { return ranking(branch); });
  cursor = 0;
}

std::vector<Branch> FunctionPane::below(const Branch& branch) const {
  std::map<FunctionId, Branch> callers;
  for (const Trail& trail : branch.trails) {
    NodeId parent = tree_.nodes[trail.node].parent;
    if (parent == NodeId::root)
      continue;
    Branch& caller = callers[tree_.nodes[parent].function];
    caller.function = tree_.nodes[parent].function;
    (by_inclusive_ ? caller.inclusive : caller.self) += trail.cost;
    caller.trails.push_back({parent, trail.cost});
  }
  std::vector<Branch> branches;
  branches.reserve(callers.size());
  for (auto& [function, caller] : callers)
    branches.push_back(std::move(caller));
  std::ranges::stable_sort(branches, std::greater(),
                           [&](const Branch& caller) { return ranking(caller); });
  return branches;
}

}  // namespace

std::unique_ptr<Pane> function_pane(const Analysis& analysis, const Zoom& zoom) {
  return std::make_unique<FunctionPane>(analysis, zoom);
}

std::unique_ptr<Pane> top_down_pane(const Analysis& analysis, FunctionId wanted) {
  return std::make_unique<TopDownPane>(analysis, wanted);
}

}  // namespace strata::terminal
