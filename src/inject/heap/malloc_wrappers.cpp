// The malloc family. The C++ library's `new` and `delete` come here too, as does reallocarray.
#include "inject/common/interpose.h"
#include "inject/heap/real_allocator.h"
#include "inject/heap/tracking.h"

namespace strata::heap {

STRATA_WRAPPER void* malloc(size_t size) noexcept {
  return allocate(size, [=] { return real.malloc(size); });
}

STRATA_WRAPPER void* calloc(size_t count, size_t each) noexcept {
  return allocate(count * each, [=] { return real.calloc(count, each); });
}

STRATA_WRAPPER void* realloc(void* block, size_t size) noexcept {
  return reallocate(block, size, [=] { return real.realloc(block, size); });
}

STRATA_WRAPPER void free(void* block) noexcept {
  release(block, [=] { real.free(block); });
}

STRATA_WRAPPER void* memalign(size_t alignment, size_t size) noexcept {
  return allocate(size, [=] { return real.memalign(alignment, size); });
}

STRATA_WRAPPER void* aligned_alloc(size_t alignment, size_t size) noexcept {
  return allocate(size, [=] { return real.aligned_alloc(alignment, size); });
}

STRATA_WRAPPER int posix_memalign(void** block, size_t alignment, size_t size) noexcept {
  int error = 0;
  allocate(size, [&] {
    error = real.posix_memalign(block, alignment, size);
    return error == 0 ? *block : nullptr;
  });
  return error;
}

STRATA_WRAPPER void* valloc(size_t size) noexcept {
  return allocate(size, [=] { return real.valloc(size); });
}

STRATA_WRAPPER void* pvalloc(size_t size) noexcept {
  size_t pages = (size + agent::page_size - 1) & -agent::page_size;
  return allocate(pages, [=] { return real.pvalloc(size); });
}

}  // namespace strata::heap
