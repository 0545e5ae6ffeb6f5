// Notices each library as it is loaded, at the start or by dlopen, to stand in for a runtime's
// functions.
#include "inject/common/hooks.h"
#include "inject/common/interpose.h"
#include "inject/common/link.h"
#include "inject/mpi/library.h"

namespace strata::agent {

/// The `_init` that glibc gives every module calls this if it exists: after relocation, and before
/// the module's constructors.
STRATA_WRAPPER void __gmon_start__() {
  const void* library = __builtin_return_address(0);
  if (is_halted() || !link_extra())
    return;
  mpi::notice_library(library);
}

}  // namespace strata::agent
