// Binaries that a collector holds open, because their paths may name another file or none.
#pragma once

#include <optional>
#include <string>

#include "base/file.h"
#include "model/code.h"

namespace strata {

/// Keeps `file` as the module's binary until strata ends. Any thread may call these.
void hold_file(const Module& module, Descriptor file);

/// A path that opens what is held for the module.
std::optional<std::string> held_file(const Module& module);

}  // namespace strata
