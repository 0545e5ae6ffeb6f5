#include "base/error.h"

#include <system_error>

namespace strata {

std::string system_message(int code) { return std::generic_category().message(code); }

}  // namespace strata
