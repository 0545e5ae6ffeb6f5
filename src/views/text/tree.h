// Call trees as text: from the root down, from self costs up, and around one function.
#pragma once

#include <string>
#include <string_view>

#include "base/error.h"
#include "views/text/text_view.h"

namespace strata {

/// With `by_line`, each line of a function has a row of its own.
std::string top_down_tree(const TextView& view, bool by_line);

std::string bottom_up_tree(const TextView& view, bool by_line);

/// The callers and callees of the functions that `name` fits, and the chains that lead to them.
Result<std::string> callers_section(const TextView& view, std::string_view name);

}  // namespace strata
