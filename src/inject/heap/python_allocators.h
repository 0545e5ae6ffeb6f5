// Hooks on CPython's allocators for objects, whose small blocks never reach malloc.
#pragma once

#include <cstddef>

namespace strata::heap {

/// CPython's PyMemAllocatorDomain. The raw one is malloc itself.
enum PythonDomain : int { raw_domain, memory_domain, object_domain };

/// CPython's PyMemAllocatorEx.
struct PythonAllocator {
  void* context;
  void* (*malloc)(void* context, size_t size);
  void* (*calloc)(void* context, size_t count, size_t size);
  void* (*realloc)(void* context, void* block, size_t size);
  void (*free)(void* context, void* block);
};

/// CPython's PyObjectArenaAllocator.
struct PythonArenaAllocator {
  void* context;
  void* (*alloc)(void* context, size_t size);
  void (*free)(void* context, void* arena, size_t size);
};

struct PythonAllocatorApi {
  void (*get)(PythonDomain, PythonAllocator*) = nullptr;
  void (*set)(PythonDomain, PythonAllocator*) = nullptr;
  void (*get_arena)(PythonArenaAllocator*) = nullptr;
  void (*set_arena)(PythonArenaAllocator*) = nullptr;
  /// From 3.13, which may use mimalloc. That of 3.12 crashes before the interpreter has started.
  const char* (*name)() = nullptr;

  PythonAllocator allocator_of(PythonDomain domain) const {
    PythonAllocator allocator;
    get(domain, &allocator);
    return allocator;
  }
};

void use_python_api(const PythonAllocatorApi& api);

/// Does nothing unless CPython's own allocators for small blocks are in place, and have no hook.
void hook_python_allocators();

}  // namespace strata::heap
