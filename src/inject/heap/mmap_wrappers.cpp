// Anonymous mappings. All of them are tracked, even when blocks are sampled.
#include <cstdarg>

#include "inject/common/interpose.h"
#include "inject/heap/process.h"
#include "inject/heap/real_allocator.h"

namespace strata::heap {
namespace {

uint64_t start_of(void* mapping) { return reinterpret_cast<uint64_t>(mapping); }

uint64_t end_of(void* mapping, size_t size) {
  return (start_of(mapping) + size + agent::page_size - 1) & -agent::page_size;
}

bool is_tracking() { return !this_thread.in_agent && process.is_tracking(); }

void* map(void* caller, void* hint, size_t size, int protection, int flags, int file,
          off_t offset) {
  void* start = real.mmap(hint, size, protection, flags, file, offset);
  if (start == MAP_FAILED || !is_tracking())
    return start;
  process.unmapped(start_of(start), end_of(start, size));
  bool is_allocators = this_thread.in_allocator || real.library.contains(start_of(caller));
  // Without access, it only reserves addresses.
  if ((flags & MAP_ANONYMOUS) && (is_allocators || protection != PROT_NONE))
    process.mapped(is_allocators, start_of(start), end_of(start, size));
  return start;
}

}  // namespace

STRATA_WRAPPER void* mmap(void* hint, size_t size, int protection, int flags, int file,
                          off_t offset) noexcept {
  return map(__builtin_return_address(0), hint, size, protection, flags, file, offset);
}

STRATA_WRAPPER void* mmap64(void* hint, size_t size, int protection, int flags, int file,
                            off_t offset) noexcept {
  return map(__builtin_return_address(0), hint, size, protection, flags, file, offset);
}

STRATA_WRAPPER int munmap(void* start, size_t size) noexcept {
  if (is_tracking() && start_of(start) % agent::page_size == 0 && size - 1 < uint64_t{1} << 47)
    process.unmapped(start_of(start), end_of(start, size));
  return real.munmap(start, size);
}

STRATA_WRAPPER void* mremap(void* old, size_t old_size, size_t size, int flags, ...) noexcept {
  va_list rest;
  va_start(rest, flags);
  void* target = flags & (MREMAP_FIXED | MREMAP_DONTUNMAP) ? va_arg(rest, void*) : nullptr;
  va_end(rest);
  if (!real.mremap)
    find_real_allocator();
  void* start = real.mremap(old, old_size, size, flags, target);
  if (start == MAP_FAILED || !is_tracking())
    return start;
  Range before = process.unmapped(start_of(old), end_of(old, old_size));
  process.unmapped(start_of(start), end_of(start, size));
  if (before.end != 0)
    process.mapped(before.is_allocators, start_of(start), end_of(start, size));
  return start;
}

}  // namespace strata::heap
