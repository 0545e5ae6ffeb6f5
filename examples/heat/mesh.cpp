#include "mesh.h"

#include <algorithm>
#include <stdexcept>

void Mesh::add_node(const Node& node) { nodes_.push_back(node); }

size_t Mesh::node_index(long label) const {
  auto found = std::ranges::find(nodes_, label, &Node::label);
  if (found == nodes_.end())
    throw std::out_of_range("an element names a node that the mesh does not have");
  return found - nodes_.begin();
}

void Mesh::add_element(const std::array<long, 3>& labels) {
  Element element;
  for (size_t corner = 0; corner < 3; ++corner)
    element[corner] = node_index(labels[corner]);
  elements_.push_back(element);
}
