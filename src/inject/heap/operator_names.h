// The symbols of C++'s allocation functions.
#pragma once

#include <array>
#include <string_view>

namespace strata::heap {

/// `new` and `new[]` by turns: plain, nothrow, aligned, and aligned nothrow.
constexpr std::array<std::string_view, 8> operators_new = {"_Znwm",
                                                           "_Znam",
                                                           "_ZnwmRKSt9nothrow_t",
                                                           "_ZnamRKSt9nothrow_t",
                                                           "_ZnwmSt11align_val_t",
                                                           "_ZnamSt11align_val_t",
                                                           "_ZnwmSt11align_val_tRKSt9nothrow_t",
                                                           "_ZnamSt11align_val_tRKSt9nothrow_t"};

}  // namespace strata::heap
