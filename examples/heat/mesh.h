// A mesh of triangles.
#pragma once

#include <array>
#include <cstddef>
#include <vector>

struct Node {
  long label;
  double x;
  double y;
  bool on_edge;
};

/// The indexes of its corners, anticlockwise.
using Element = std::array<size_t, 3>;

class Mesh {
 public:
  void add_node(const Node& node);
  /// Throws `std::out_of_range` for a label that no node has.
  void add_element(const std::array<long, 3>& labels);

  const std::vector<Node>& nodes() const { return nodes_; }
  const std::vector<Element>& elements() const { return elements_; }

 private:
  size_t node_index(long label) const;

  std::vector<Node> nodes_;
  std::vector<Element> elements_;
};
