#include "inject/heap/other_allocators.h"

#include <utility>

#include "inject/common/loaded_modules.h"
#include "inject/common/redirect.h"
#include "inject/heap/operator_names.h"
#include "inject/heap/real_allocator.h"
#include "inject/heap/tracking.h"

namespace strata::heap {
namespace {

/// No entry has more than four arguments, and all are integers, so one type serves for all.
using Entry = void* (*)(uint64_t, uint64_t, uint64_t, uint64_t);

enum class Shape {
  allocate,  // (size, ...)
  throwing,  // (size, ...), and it may call the new-handler and throw
  aligned,   // (alignment, size)
  cleared,   // (count, each)
  through,   // (result, alignment, size)
  resize,    // (block, size, ...)
  in_place,  // (block, size, extra, flags), which returns the usable size
  release,   // (block, ...)
};

struct Wrapped {
  std::string_view name;
  Shape shape;
  int nothrow = -1;  ///< for `throwing`, the index of the form that returns null instead
};

// clang-format off
constexpr Wrapped wrapped[] = {
    {operators_new[0], Shape::throwing, 2}, {operators_new[1], Shape::throwing, 3},
    {operators_new[2], Shape::allocate}, {operators_new[3], Shape::allocate},
    {operators_new[4], Shape::throwing, 6}, {operators_new[5], Shape::throwing, 7},
    {operators_new[6], Shape::allocate}, {operators_new[7], Shape::allocate},
    {"tc_new", Shape::throwing, 2}, {"tc_newarray", Shape::throwing, 3},
    {"tc_new_nothrow", Shape::allocate}, {"tc_newarray_nothrow", Shape::allocate},
    {"_ZdlPv", Shape::release}, {"_ZdaPv", Shape::release},
    {"_ZdlPvm", Shape::release}, {"_ZdaPvm", Shape::release},
    {"_ZdlPvRKSt9nothrow_t", Shape::release}, {"_ZdaPvRKSt9nothrow_t", Shape::release},
    {"_ZdlPvSt11align_val_t", Shape::release}, {"_ZdaPvSt11align_val_t", Shape::release},
    {"_ZdlPvmSt11align_val_t", Shape::release}, {"_ZdaPvmSt11align_val_t", Shape::release},
    {"_ZdlPvSt11align_val_tRKSt9nothrow_t", Shape::release},
    {"_ZdaPvSt11align_val_tRKSt9nothrow_t", Shape::release},
    {"mallocx", Shape::allocate}, {"rallocx", Shape::resize}, {"xallocx", Shape::in_place},
    {"dallocx", Shape::release}, {"sdallocx", Shape::release},
    {"tc_malloc", Shape::allocate}, {"tc_malloc_skip_new_handler", Shape::allocate},
    {"tc_calloc", Shape::cleared}, {"tc_realloc", Shape::resize}, {"tc_memalign", Shape::aligned},
    {"tc_posix_memalign", Shape::through}, {"tc_valloc", Shape::allocate},
    {"tc_free", Shape::release}, {"tc_free_sized", Shape::release}, {"tc_cfree", Shape::release},
    {"tc_delete", Shape::release}, {"tc_deletearray", Shape::release},
    {"tc_delete_sized", Shape::release}, {"tc_deletearray_sized", Shape::release}};
// clang-format on

constexpr size_t wrapped_count = std::size(wrapped);
constinit std::array<Entry, wrapped_count> originals{};

template <size_t index>
void* wrapper(uint64_t a, uint64_t b, uint64_t c, uint64_t d) {
  constexpr Shape shape = wrapped[index].shape;
  auto call = [=] { return originals[index](a, b, c, d); };
  auto* block = reinterpret_cast<void*>(a);
  if constexpr (shape == Shape::allocate) {
    return allocate(a, [=] { return originals[index](a, b, c, 0); });
  } else if constexpr (shape == Shape::throwing) {
    // No exception may pass through the agent's frames. std::nothrow is empty, so any value will
    // do for it.
    if (passes_unseen(a))
      return call();
    void* result = allocate_seen(a, [=] { return originals[wrapped[index].nothrow](a, b, 0, 0); });
    return result ? result : call();
  } else if constexpr (shape == Shape::aligned || shape == Shape::cleared) {
    return allocate(shape == Shape::aligned ? b : a * b, call);
  } else if constexpr (shape == Shape::through) {
    void* error = nullptr;
    allocate(c, [&] {
      error = call();
      return static_cast<int>(reinterpret_cast<uint64_t>(error)) ? nullptr
                                                                 : *static_cast<void**>(block);
    });
    return error;
  } else if constexpr (shape == Shape::resize) {
    return reallocate(block, b, call);
  } else if constexpr (shape == Shape::in_place) {
    void* usable = call();
    if (reinterpret_cast<uint64_t>(usable) >= b)
      reallocate(block, b, [=] { return block; });
    return usable;
  } else {
    release(block, [=] { originals[index](a, b, c, 0); });
    return nullptr;
  }
}

template <size_t... indexes>
constexpr std::array<Entry, wrapped_count> wrappers(std::index_sequence<indexes...> /*all*/) {
  return {wrapper<indexes>...};
}

}  // namespace

void wrap_other_allocator() {
  if (real.library.size == 0)
    return;
  const void* library = reinterpret_cast<void*>(real.malloc);
  for (size_t i = 0; i < wrapped_count; ++i)
    originals[i] = reinterpret_cast<Entry>(agent::library_export(library, wrapped[i].name).start);

  std::array<Entry, wrapped_count> replacements =
      wrappers(std::make_index_sequence<wrapped_count>());
  agent::redirect(library, [&](std::string_view name, uint64_t /*original*/) -> uint64_t {
    for (size_t i = 0; i < wrapped_count; ++i) {
      if (wrapped[i].name == name && (wrapped[i].nothrow < 0 || originals[wrapped[i].nothrow]))
        return reinterpret_cast<uint64_t>(replacements[i]);
    }
    return 0;
  });
}

}  // namespace strata::heap
