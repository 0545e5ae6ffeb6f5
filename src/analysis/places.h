// How a sentence speaks of a place in the code.
#pragma once

#include <string>

#include "analysis/blame.h"

namespace strata {

/// `at mesh.cpp:11 in Mesh::find`, or without a line `in Mesh::find (libmesh.so)`.
std::string at_place(const Profile& profile, const Place& place);

}  // namespace strata
