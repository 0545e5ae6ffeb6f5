// What the BPF programs and the recorder say to each other. Both C and C++ read this file.
#pragma once

#include <linux/types.h>

enum {
  bpf_chunk_bytes = 4096,
  bpf_most_stack_pages = 256,
  bpf_most_kernel_frames = 127,
  bpf_python_frame_bytes = 120,
  bpf_python_frames_in_chunk = 32,
  bpf_most_python_chunks = 64,
  bpf_register_count = 17,
  bpf_most_blocked_threads = 1024,
};

/// A capture is any number of chunks and then one `bpf_capture`, all with one thread and time.
enum bpf_record_kind { bpf_kind_stack, bpf_kind_outer_stack, bpf_kind_python, bpf_kind_capture };

struct bpf_header {
  __u32 kind;
  __s32 tid;  ///< in the recorder's PID namespace
  __u64 time;
};

/// A CPython frame's first bytes, as they were.
struct bpf_python_frame {
  __u64 address;
  __u8 bytes[bpf_python_frame_bytes];
};

struct bpf_chunk {
  struct bpf_header header;
  __u64 size;
  union {
    __u8 bytes[bpf_chunk_bytes];  ///< the next page of the stack
    struct bpf_python_frame frames[bpf_python_frames_in_chunk];
  };
};

enum bpf_capture_flag {
  bpf_has_user_state = 1,
  bpf_knows_python = 2,  ///< `pythons` has an entry for the program image
  bpf_drawn = 4,         ///< picked at random from events that came too fast to take them all
};

struct bpf_capture {
  struct bpf_header header;
  __s32 pid;
  __u32 flags;
  __u64 weight;
  __u64 image;  ///< stands for the program that the process runs: kept by fork, changed by exec
  __u64 registers[bpf_register_count];  ///< by their DWARF numbers
  __s64 system_call;                    ///< negative outside one
  /// What a signal handler that runs on a stack of its own has interrupted; otherwise 0.
  __u64 outer_stack_pointer;
  __u64 mutex_owner;  ///< in a futex call, what a pthread mutex there would hold as its owner
  __u64 thread_pointer;
  __u64 thread_state;  ///< the PyThreadState; 0 if the thread runs no Python code
  __u64 thread_frame;  ///< what it held in its field of that name
  __s64 kernel_bytes;
  __u64 kernel[bpf_most_kernel_frames];  ///< innermost first
};

/// Where a process keeps its Python frames. The offsets are those of `walk::PythonLayout`.
struct bpf_python {
  __u64 first_interpreter;  ///< the address of the pointer to it
  __u32 next_interpreter;
  __u32 first_thread;
  __u32 next_thread;
  __u32 thread_id;
  __u32 thread_frame;
  __u32 has_cframes;
  __u32 cframe_frame;
  __u32 frame_previous;
  __u32 frame_size;
  __u32 unused;
};

/// The constants of sampler.bpf.c and blocked.bpf.c.
struct bpf_sampler_settings {
  __u64 pid_namespace;  ///< its inode; tasks outside it are never looked at
  /// Nanoseconds that a thread must average between captures, or 0 to capture every event.
  __u64 spacing;
};
