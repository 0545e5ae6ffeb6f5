// Shows a written page in the user's browser.
#pragma once

#include <string>

namespace strata {

/// Starts `$BROWSER`, or `xdg-open` where there is a display. False if neither could be started.
bool open_in_browser(const std::string& path);

}  // namespace strata
