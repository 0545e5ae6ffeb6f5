#include "inject/heap/python_allocators.h"

#include <array>

#include "inject/common/loaded_modules.h"
#include "inject/heap/tracking.h"

namespace strata::heap {
namespace {

/// Blocks above 512 bytes, and empty ones, are passed on to malloc, which must not count them
/// again. The debug allocator adds up to 32 bytes first.
constexpr size_t surely_small = 480;
/// The arena allocator also makes the chunks that hold frames, which are smaller.
constexpr size_t smallest_arena = 256 << 10;

/// When few blocks are sampled, those are made large enough for pymalloc to pass them on. Then the
/// wrapper of `free` sees them go, and the many others need no hook when they are freed.
bool passes_samples_on = false;
constexpr uint64_t period_for_few = 64 << 10;

size_t size_to_track(size_t size) {
  return passes_samples_on && !process.is_halted() ? std::max<size_t>(size, 513) : size;
}

constinit PythonAllocatorApi python;
constinit std::array<PythonAllocator, 3> originals{};
constinit PythonArenaAllocator original_arenas{};

template <PythonDomain domain>
struct Hooks {
  static constexpr const PythonAllocator& next = originals[domain];

  template <class Allocate>
  static void* unseen(size_t size, Allocate allocate) {
    return size - 1 < surely_small ? allocate() : allocate_unseen(allocate);
  }

  static void* malloc(void* context, size_t size) {
    if (passes_unseen(size))
      return unseen(size, [=] { return next.malloc(context, size); });
    return allocate_seen(size, [=] { return next.malloc(context, size_to_track(size)); });
  }

  static void* calloc(void* context, size_t count, size_t each) {
    size_t size = count * each;  // CPython has ruled out an overflow
    if (passes_unseen(size))
      return unseen(size, [=] { return next.calloc(context, count, each); });
    return allocate_seen(size, [=] { return next.calloc(context, 1, size_to_track(size)); });
  }

  __attribute__((noinline)) static void* realloc_seen(void* context, void* block, size_t size,
                                                      bool passes) {
    size_t asked = passes ? size : size_to_track(size);
    return resize_seen(Caller::of(__builtin_frame_address(0)), block, size, passes, false,
                       [=] { return next.realloc(context, block, asked); });
  }

  static void* realloc(void* context, void* block, size_t size) {
    bool passes = passes_unseen(size);
    if (!passes || BlockTable::may_hold(block)) [[unlikely]]
      return realloc_seen(context, block, size, passes);
    Raised inside(this_thread.in_allocator);
    return next.realloc(context, block, size);
  }

  static void free(void* context, void* block) {
    release(block, [=] { next.free(context, block); });
  }

  /// The hooks keep the original's context, so a thread that sees half of the change is safe.
  static void install() {
    PythonAllocator current = python.allocator_of(domain);
    if (current.malloc == malloc)
      return;
    originals[domain] = current;
    PythonAllocator hooks{current.context, malloc, calloc, realloc,
                          passes_samples_on ? current.free : free};
    python.set(domain, &hooks);
  }
};

/// The allocator of a domain, or the one beneath it if that is CPython's debugging hook.
PythonAllocator bare_allocator(PythonDomain domain) {
  struct DebugContext {
    char letter;
    PythonAllocator beneath;
  };
  PythonAllocator allocator = python.allocator_of(domain);
  const auto* debug = static_cast<const DebugContext*>(allocator.context);
  bool is_debug = agent::module_around(debug).size != 0 && debug->letter == "rmo"[domain];
  return is_debug ? debug->beneath : allocator;
}

/// Whether large objects go straight to CPython's own raw allocator, and so to malloc.
bool is_plain_pymalloc() {
  if (python.name) {
    const char* name = python.name();
    return name && std::string_view(name) == "pymalloc";
  }
  // Start-up takes the debugging hook off the raw domain for a while, so that one may mislead.
  walk::Extent interpreter = agent::module_around(reinterpret_cast<void*>(python.get));
  for (PythonDomain domain : {raw_domain, memory_domain, object_domain}) {
    PythonAllocator allocator = python.allocator_of(domain);
    if (allocator.context || !interpreter.contains(reinterpret_cast<uint64_t>(allocator.malloc)))
      return false;
  }
  return true;
}

void* allocate_arena(void* context, size_t size) {
  auto allocate = [=] { return original_arenas.alloc(context, size); };
  return size >= smallest_arena ? allocate_unseen(allocate) : allocate();
}

}  // namespace

void use_python_api(const PythonAllocatorApi& api) {
  python = api;
  PythonArenaAllocator arenas;
  python.get_arena(&arenas);
  if (arenas.alloc == allocate_arena)
    return;
  original_arenas = arenas;
  arenas.alloc = allocate_arena;
  python.set_arena(&arenas);
}

void hook_python_allocators() {
  PythonAllocator objects = bare_allocator(object_domain);
  walk::Extent interpreter = agent::module_around(reinterpret_cast<void*>(python.get));
  if (objects.context || objects.malloc == bare_allocator(raw_domain).malloc ||
      !interpreter.contains(reinterpret_cast<uint64_t>(objects.malloc)))
    return;
  passes_samples_on = process.period >= period_for_few && agent::program_export("free").size == 0 &&
                      is_plain_pymalloc();
  Hooks<memory_domain>::install();
  Hooks<object_domain>::install();
}

}  // namespace strata::heap
