#include "inject/openmp/runtimes.h"

#include "inject/common/loaded_modules.h"
#include "inject/openmp/openmp.h"
#include "inject/openmp/tallies.h"

namespace strata::agent::openmp {

/// LLVM's runtime has GCC's entry points too.
void notice_library(const void* address) {
  if (library_export(address, "GOMP_barrier").size == 0 || !prepare_tallies())
    return;
  if (library_export(address, "__kmpc_fork_call").size != 0)
    watch_ompt(address);
  else
    watch_gomp(address);
}

extern "C" uint64_t strata_openmp_call(Call& call, uint32_t thunk) {
  Binding binding = binding_of(thunk);
  return binding.entry == Entry::start_tool ? start_tool(binding, call) : call_gomp(binding, call);
}

}  // namespace strata::agent::openmp
