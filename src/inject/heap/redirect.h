// Stands in for functions that a library exports, without the agent exporting them too.
//
// A program may ask whether `mallocx` exists, and a plug-in may bring its own `operator new`. A
// symbol of the agent's would change both.
#pragma once

#include <span>
#include <string_view>

namespace strata::heap {

struct Redirection {
  std::string_view name;
  void* replacement;
};

/// Sends all calls of those of the functions that the library holding `address` defines, from the
/// modules that are loaded and from later ones, to their replacements. Call it before any thread
/// has started.
void redirect(const void* address, std::span<const Redirection> redirections);

}  // namespace strata::heap
