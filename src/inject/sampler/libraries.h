// Notices each library as it is loaded, to stand in for the functions of a parallel runtime.
#pragma once

namespace strata::agent {

/// Call it once the link is open, before any other library's constructor has run.
void watch_libraries();

}  // namespace strata::agent
