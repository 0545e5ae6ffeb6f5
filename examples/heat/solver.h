// Solves Poisson's equation on a mesh, with linear elements.
#pragma once

#include <vector>

#include "mesh.h"

/// The temperature at each node, for unit conductivity and heating, and 0 on the edge.
std::vector<double> solve_heat(const Mesh& mesh);
