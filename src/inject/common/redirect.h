// Stands in for functions that a library exports, without the agent exporting them too.
//
// A program may ask whether `mallocx` exists, and a plug-in may bring its own `operator new` or its
// own copy of a runtime. A symbol of the agent's would change all that.
#pragma once

#include <cstdint>
#include <string_view>

namespace strata::agent {

/// Gives the address that replaces the function `name` at `original`, or 0 to leave it. It is asked
/// once for each reference and each definition, of which a name with several versions has several.
using Replacer = uint64_t (*)(const void* context, std::string_view name, uint64_t original);

void redirect(const void* address, Replacer replace, const void* context);

/// Sends the calls of functions of the library that holds `address`, from the modules that are
/// loaded and from later ones, to `replace(name, original)`. Call it before the library is in use.
template <class Replace>
void redirect(const void* address, const Replace& replace) {
  auto call = [](const void* context, std::string_view name, uint64_t original) -> uint64_t {
    return (*static_cast<const Replace*>(context))(name, original);
  };
  redirect(address, call, &replace);
}

}  // namespace strata::agent
