// The ways that a wrapper can take around a call of the real allocator.
//
// The rare ways are functions of their own, reached by a jump, so that the common way needs no
// frame. Their caller is then the program's code.
#pragma once

#include "inject/heap/process.h"
#include "inject/heap/sampling.h"

namespace strata::heap {

/// For an allocator that may itself call one that is wrapped.
template <class Allocate>
__attribute__((noinline)) void* allocate_unseen(Allocate allocate) {
  Raised inside(this_thread.in_allocator);
  return allocate();
}

/// The points of an allocation that did not pass unseen, or 0 if it is not to be tracked.
inline uint8_t points_to_track(size_t size) {
  if (!process.is_tracking())
    return 0;
  uint8_t points = take_points(size, process.period);
  return this_thread.in_allocator || this_thread.in_agent ? 0 : points;
}

template <class Allocate>
__attribute__((noinline, flatten)) void* allocate_seen(size_t size, Allocate allocate) {
  uint8_t points = points_to_track(size);
  Raised inside(this_thread.in_allocator);
  void* block = allocate();
  if (block && points != 0)
    process.allocated(Caller::of(__builtin_frame_address(0)), block, size, points);
  return block;
}

template <class Allocate>
void* allocate(size_t size, Allocate call) {
  return passes_unseen(size) ? call() : allocate_seen(size, call);
}

/// The old block leaves the table first, since another thread may get its address at once.
/// `zero_frees` says that a null result for a size of 0 is no failure.
template <class Resize>
void* resize_seen(const Caller& caller, void* old, size_t size, bool passes, bool zero_frees,
                  Resize resize) {
  uint8_t points = passes ? 0 : points_to_track(size);
  Block before;
  if (BlockTable::may_hold(old) && !this_thread.in_agent && process.is_tracking())
    before = process.detach(old);
  Raised inside(this_thread.in_allocator);
  void* block = resize();
  if (!block && !(zero_frees && size == 0))
    process.put_back(before);
  else
    process.resized(caller, before, block, size, points);
  return block;
}

template <class Resize>
__attribute__((noinline)) void* reallocate_seen(void* old, size_t size, bool passes, Resize call) {
  return resize_seen(Caller::of(__builtin_frame_address(0)), old, size, passes, true, call);
}

template <class Resize>
void* reallocate(void* old, size_t size, Resize call) {
  bool passes = passes_unseen(size);
  return passes && !BlockTable::may_hold(old) ? call() : reallocate_seen(old, size, passes, call);
}

template <class Free>
__attribute__((noinline)) void release_seen(void* block, Free free) {
  if (!this_thread.in_agent && process.is_tracking())
    process.freed(block);
  free();
}

template <class Free>
void release(void* block, Free call) {
  if (BlockTable::has_neighbours(block) && block) [[unlikely]]
    release_seen(block, call);
  else
    call();
}

}  // namespace strata::heap
