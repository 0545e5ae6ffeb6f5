// What probe.bpf.c and the recorder say to each other. Both C and C++ read this file.
#pragma once

#include <linux/types.h>

enum {
  bpf_most_probes = 1024,
  bpf_most_conditions = 8,
  bpf_most_values = 64,  ///< distinct ones, for each field of each probe
  bpf_latency_buckets = 48,
  bpf_text_bytes = 96,
  /// A capture's weight has the probe's number in these low bits.
  bpf_probe_bits = 16,
};

/// Arguments are fields 0 to 5.
enum bpf_field { bpf_field_result = 6, bpf_field_latency, bpf_field_count };

/// A comparison holds if its set has the outcome.
enum bpf_outcome { bpf_less = 1, bpf_equal = 2, bpf_greater = 4 };

struct bpf_condition {
  __u32 field;
  __u32 outcomes;
  __s64 value;
};

struct bpf_probe_settings {
  __u64 pid_namespace;
  __u32 argument_count;
  __u32 text_arguments;     ///< a bit for each that points to a string
  __u32 decides_at_return;  ///< a condition is on the result or the latency
  __u32 condition_count;
  struct bpf_condition conditions[bpf_most_conditions];
};

/// A launched command is not the program until its exec.
enum bpf_following { bpf_from_exec = 1, bpf_followed };

struct bpf_probe_tally {
  __u64 calls;
  __u64 returns;
  __u64 latency;                         ///< nanoseconds, of the calls that returned
  __u64 latencies[bpf_latency_buckets];  ///< by the number of bits
  __u64 distinct[bpf_field_latency];
  __u64 others[bpf_field_latency];  ///< values that found no room
};

struct bpf_value_key {
  __u32 probe;
  __u32 field;
  __s64 value;  ///< a hash, for a string
};

struct bpf_value_tally {
  __u64 count;
  union {
    char text[bpf_text_bytes];
    __u64 words[bpf_text_bytes / 8];
  };
};
