// The two kinds of OpenMP runtime, which tell what their threads do in different ways.
#pragma once

#include <string_view>

#include "inject/openmp/thunks.h"

namespace strata::agent::openmp {

/// Stands in for the functions of GCC's libgomp, which has no interface for tools.
void watch_gomp(const void* library);
uint64_t call_gomp(const Binding& binding, Call& call);

/// Offers itself as the OMPT tool of LLVM's runtime, or of Intel's.
void watch_ompt(const void* library);
uint64_t start_tool(const Binding& binding, Call& call);

/// Neither tells of waiting for another iteration of a loop, so these functions have a stand-in in
/// both.
inline bool is_iteration_wait(std::string_view name) {
  return name == "GOMP_doacross_wait" || name == "GOMP_doacross_ull_wait" ||
         name == "__kmpc_doacross_wait";
}

}  // namespace strata::agent::openmp
