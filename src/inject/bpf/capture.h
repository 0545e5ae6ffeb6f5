// Captures the current thread in one instant: registers, stack, kernel stack and Python frames.
// Nothing is unwound here; `CaptureReader` receives what this sends.
#pragma once

#include "inject/bpf/tasks.h"
#include "wire/bpf_records.h"

struct {
  __uint(type, BPF_MAP_TYPE_RINGBUF);
} captures SEC(".maps");

/// By program image.
struct {
  __uint(type, BPF_MAP_TYPE_LRU_HASH);
  __uint(max_entries, 4096);
  __type(key, __u64);
  __type(value, struct bpf_python);
} pythons SEC(".maps");

/// The PyThreadState that each thread had last.
struct {
  __uint(type, BPF_MAP_TYPE_LRU_HASH);
  __uint(max_entries, 4096);
  __type(key, __s32);
  __type(value, __u64);
} thread_states SEC(".maps");

struct {
  __uint(type, BPF_MAP_TYPE_ARRAY);
  __uint(max_entries, 1);
  __type(key, __u32);
  __type(value, __u64);
} lost_captures SEC(".maps");

enum { ring_is_full = -1, most_python_threads = 1024, pages_of_unknown_stack = 16 };

// The functions that are not static are verified once, however often a loop calls them.

/// 1 if the page is in memory, 0 if it is not, or `ring_is_full`.
__noinline int send_stack_page(__u32 kind, __s32 tid, __u64 time, __u64 address) {
  struct bpf_chunk* chunk = bpf_ringbuf_reserve(&captures, sizeof *chunk, 0);
  if (!chunk)
    return ring_is_full;
  chunk->header = (struct bpf_header){kind, tid, time};
  chunk->size = bpf_chunk_bytes;
  // A large local array may have a page that was never touched. Zeros are sent in its place.
  long failure = bpf_probe_read_user(chunk->bytes, bpf_chunk_bytes, (void*)address);
  bpf_ringbuf_submit(chunk, BPF_RB_NO_WAKEUP);
  return failure == 0;
}

/// Sends one chunk of the chain, and returns the frame after those: 0 at the end, or
/// `ring_is_full`.
__noinline __s64 send_python_frames(__s32 tid, __u64 time, __u64 frame, __u32 size,
                                    __u32 previous) {
  if (size > bpf_python_frame_bytes)
    return 0;
  struct bpf_chunk* chunk = bpf_ringbuf_reserve(&captures, sizeof *chunk, 0);
  if (!chunk)
    return ring_is_full;
  chunk->header = (struct bpf_header){bpf_kind_python, tid, time};
  __u64 count = 0;
  for (; count < bpf_python_frames_in_chunk && frame != 0; ++count) {
    chunk->frames[count].address = frame;
    bpf_probe_read_user(chunk->frames[count].bytes, size, (void*)frame);
    frame = peek(frame + previous);
  }
  chunk->size = count * sizeof(struct bpf_python_frame);
  bpf_ringbuf_submit(chunk, BPF_RB_NO_WAKEUP);
  return frame & ~(1ULL << 63);
}

static __always_inline __u64 innermost_frame(const struct bpf_python* python, __u64 held) {
  return python->has_cframes ? peek(held + python->cframe_frame) : held;
}

/// Whether that PyThreadState is the thread's, and is running something.
__noinline int is_active_state(const struct bpf_python* python, __u64 state, __u64 thread_pointer) {
  return python && peek(state + python->thread_id) == thread_pointer &&
         innermost_frame(python, peek(state + python->thread_frame)) != 0;
}

__noinline __u64 find_thread_state(const struct bpf_python* python, __s32 tid,
                                   __u64 thread_pointer) {
  if (!python)
    return 0;
  __u64* last = bpf_map_lookup_elem(&thread_states, &tid);
  __u64 state = last ? *last : 0;
  if (state != 0 && is_active_state(python, state, thread_pointer))
    return state;

  __u64 interpreter = peek(python->first_interpreter);
  state = peek(interpreter + python->first_thread);
  for (int step = 0; step < most_python_threads && interpreter != 0; ++step) {
    if (state == 0) {
      interpreter = peek(interpreter + python->next_interpreter);
      state = peek(interpreter + python->first_thread);
    } else if (is_active_state(python, state, thread_pointer)) {
      __u64 found = state;
      bpf_map_update_elem(&thread_states, &tid, &found, BPF_ANY);
      return found;
    } else {
      state = peek(state + python->next_thread);
    }
  }
  return 0;
}

/// Sends the pages from `sp` to `end`; if that is 0, a few, as far as they are in memory.
__noinline int send_stack(__u32 kind, __s32 tid, __u64 time, __u64 sp, __u64 end) {
  __u64 first_page = sp & ~(__u64)(bpf_chunk_bytes - 1);
  __u64 pages = end ? (end - first_page) / bpf_chunk_bytes + 1 : pages_of_unknown_stack;
  for (__u64 page = 0; page < bpf_most_stack_pages && page < pages; ++page) {
    int sent = send_stack_page(kind, tid, time, first_page + page * bpf_chunk_bytes);
    if (sent == ring_is_full)
      return ring_is_full;
    if (sent == 0 && end == 0)
      break;
  }
  return 0;
}

/// The first thread's stack ends where the program began, and a pthread's at its thread pointer,
/// which unlike Go's points at itself. The stacks of goroutines and coroutines have no known end.
__noinline __u64 stack_end(__u64 sp, __u64 first_sp, __u64 thread_pointer, int is_first_thread) {
  const __u64 usual_stack_size = 8 << 20;
  if (first_sp - sp < usual_stack_size)
    return first_sp;
  int is_pthread = !is_first_thread && peek(thread_pointer) == thread_pointer;
  return is_pthread && thread_pointer - sp < usual_stack_size ? thread_pointer : 0;
}

/// The stack pointer that the kernel saved at the top of a signal stack, or 0. The vector registers
/// above it vary in size, so the saved context is found by its description of that very stack.
__noinline __u64 interrupted_stack_pointer(__u64 start, __u64 size) {
  enum { most_steps = 1024, size_offset = 16, stack_pointer_offset = 144 };
  __u64 at = (start + size) & ~15ULL;
  for (int step = 0; step < most_steps; ++step, at -= 16) {
    if (peek(at) == start && peek(at + size_offset) == size)
      return peek(at + stack_pointer_offset);
  }
  return 0;
}

static __always_inline int send_python(const struct bpf_python* python, __s32 tid, __u64 time,
                                       __u64 thread_frame) {
  __s64 frame = innermost_frame(python, thread_frame);
  for (int chunk = 0; chunk < bpf_most_python_chunks && frame > 0; ++chunk)
    frame = send_python_frames(tid, time, frame, python->frame_size, python->frame_previous);
  return frame == ring_is_full ? ring_is_full : 0;
}

static __always_inline void count_lost_capture(void) {
  __u32 first = 0;
  __u64* lost = bpf_map_lookup_elem(&lost_captures, &first);
  if (lost)
    __sync_fetch_and_add(lost, 1);
}

/// `tid` and `pid` come from `visible_id`. `context` is the program's own argument.
static __always_inline void capture_thread(void* context, __s32 pid, __s32 tid, __u64 weight,
                                           __u32 flags) {
  struct task_struct* task = bpf_get_current_task_btf();
  __u64 time = bpf_ktime_get_ns();
  __u64 first_sp = BPF_CORE_READ(task, mm, start_stack);
  __u64 image = first_sp ^ BPF_CORE_READ(task, mm, end_code) << 16;
  __u64 thread_pointer = task->thread.fsbase;
  __u64 outer_sp = 0;
  __u64 state = 0;
  __u64 thread_frame = 0;

  if (has_user_state(task)) {
    flags |= bpf_has_user_state;
    __u64 sp;
    bpf_probe_read_kernel(&sp, sizeof sp, &((struct saved_registers*)bpf_task_pt_regs(task))->rsp);
    __u32 kind = bpf_kind_stack;
    if (sp - task->sas_ss_sp < task->sas_ss_size) {
      if (send_stack(kind, tid, time, sp, task->sas_ss_sp + task->sas_ss_size) == ring_is_full)
        return count_lost_capture();
      kind = bpf_kind_outer_stack;
      sp = outer_sp = interrupted_stack_pointer(task->sas_ss_sp, task->sas_ss_size);
    }
    __u64 end = stack_end(sp, first_sp, thread_pointer, tid == pid);
    if (send_stack(kind, tid, time, sp, end) == ring_is_full)
      return count_lost_capture();
    const struct bpf_python* python = bpf_map_lookup_elem(&pythons, &image);
    if (python) {
      flags |= bpf_knows_python;
      state = find_thread_state(python, tid, thread_pointer);
      thread_frame = state ? peek(state + python->thread_frame) : 0;
      if (state && send_python(python, tid, time, thread_frame) == ring_is_full)
        return count_lost_capture();
    }
  }

  struct bpf_capture* capture = bpf_ringbuf_reserve(&captures, sizeof *capture, 0);
  if (!capture)
    return count_lost_capture();
  capture->header = (struct bpf_header){bpf_kind_capture, tid, time};
  capture->pid = pid;
  capture->flags = flags;
  capture->weight = weight;
  capture->image = image;
  capture->outer_stack_pointer = outer_sp;
  capture->thread_pointer = thread_pointer;
  capture->thread_state = state;
  capture->thread_frame = thread_frame;
  copy_registers(capture, task);
  enum { futex_call = 202, first_argument = 5, owner_offset = 8 };
  capture->mutex_owner = capture->system_call == futex_call
                             ? (__u32)peek(capture->registers[first_argument] + owner_offset)
                             : 0;
  capture->kernel_bytes = bpf_get_stack(context, capture->kernel, sizeof capture->kernel, 0);
  // Waking the recorder costs the target an interrupt, so it is left to come by itself if it can.
  __u64 room = bpf_ringbuf_query(&captures, BPF_RB_RING_SIZE);
  int is_filling = bpf_ringbuf_query(&captures, BPF_RB_AVAIL_DATA) > room / 4;
  bpf_ringbuf_submit(capture, is_filling ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP);
}
