// The entries of jemalloc and tcmalloc that do not go through malloc: their `new` and `delete`, and
// the functions that only they have.
#pragma once

namespace strata::heap {

/// Does nothing if the program uses the C library's allocator.
void wrap_other_allocator();

}  // namespace strata::heap
