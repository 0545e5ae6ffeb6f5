// Spells out the name of a function that has no linkage name, as a demangler would.
#pragma once

#include <string>

#include "binary/dwarf/units.h"

namespace strata::dwarf {

/// Such as `mesh::Grid::find`. A lambda is `{lambda:LINE}`.
std::string qualified_name(Units& units, const Dwarf_Die& die);

/// Such as `(double const*, unsigned long) const`.
std::string parameter_list(Units& units, const Dwarf_Die& function);

}  // namespace strata::dwarf
