#include "solver.h"

#include <algorithm>
#include <numeric>

namespace {

using Vector = std::vector<double>;

struct Entry {
  size_t column;
  double value;
};
using SparseMatrix = std::vector<std::vector<Entry>>;

struct System {
  SparseMatrix stiffness;
  Vector load;
};

void add_entry(std::vector<Entry>& row, size_t column, double value) {
  auto entry = std::ranges::find(row, column, &Entry::column);
  if (entry == row.end())
    row.push_back({column, value});
  else
    entry->value += value;
}

System assemble(const Mesh& mesh) {
  const std::vector<Node>& nodes = mesh.nodes();
  System system{SparseMatrix(nodes.size()), Vector(nodes.size())};
  for (const Element& element : mesh.elements()) {
    // The side that faces each corner.
    std::array<double, 3> dx;
    std::array<double, 3> dy;
    for (size_t i = 0; i < 3; ++i) {
      dx[i] = nodes[element[(i + 2) % 3]].x - nodes[element[(i + 1) % 3]].x;
      dy[i] = nodes[element[(i + 2) % 3]].y - nodes[element[(i + 1) % 3]].y;
    }
    double area = (dx[0] * dy[1] - dx[1] * dy[0]) / 2;
    for (size_t i = 0; i < 3; ++i) {
      if (nodes[element[i]].on_edge)
        continue;
      system.load[element[i]] += area / 3;
      for (size_t j = 0; j < 3; ++j) {
        double value = (dx[i] * dx[j] + dy[i] * dy[j]) / (4 * area);
        add_entry(system.stiffness[element[i]], element[j], value);
      }
    }
  }
  return system;
}

void multiply(const SparseMatrix& matrix, const Vector& vector, Vector& product) {
  for (size_t row = 0; row < matrix.size(); ++row) {
    double sum = 0;
    for (const Entry& entry : matrix[row])
      sum += entry.value * vector[entry.column];
    product[row] = sum;
  }
}

double dot(const Vector& a, const Vector& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

Vector conjugate_gradients(const System& system) {
  Vector solution(system.load.size());
  Vector residual = system.load;
  Vector direction = residual;
  Vector product(solution.size());
  double error = dot(residual, residual);
  const double tolerance = error * 1e-24;
  for (size_t round = 0; round < solution.size() && error > tolerance; ++round) {
    multiply(system.stiffness, direction, product);
    double step = error / dot(direction, product);
    for (size_t i = 0; i < solution.size(); ++i) {
      solution[i] += step * direction[i];
      residual[i] -= step * product[i];
    }
    double previous = error;
    error = dot(residual, residual);
    for (size_t i = 0; i < solution.size(); ++i)
      direction[i] = residual[i] + error / previous * direction[i];
  }
  return solution;
}

}  // namespace

std::vector<double> solve_heat(const Mesh& mesh) { return conjugate_gradients(assemble(mesh)); }
