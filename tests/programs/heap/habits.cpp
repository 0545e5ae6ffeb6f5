// Functions with one habit each, for the figures by stack and the findings.
#include <alloca.h>
#include <unistd.h>

#include <csignal>
#include <vector>

#include "escape.h"

extern "C" {

KEEP void interleave() {
  for (int i = 0; i < 20000; ++i) {
    void* first = escape(malloc(40));
    void* second = escape(malloc(40));
    free(first);
    free(second);
  }
}

KEEP void* hold_early() { return malloc(3 << 20); }
KEEP void* hold_at_peak() { return malloc(10 << 20); }
KEEP void* hold_throughout() { return malloc(1 << 20); }

KEEP void grow_by_realloc() {
  void* block = nullptr;
  for (size_t size = 1000; size <= 200000; size += 1000)
    block = escape(realloc(block, size));
  free(block);
}

KEEP void grow_vectors() {
  for (int round = 0; round < 50; ++round) {
    std::vector<int> numbers;
    for (int i = 0; i < 1024; ++i)
      numbers.push_back(i);
    escape(numbers.data());
  }
}

KEEP void outlast_a_sleep() {
  void* block = escape(malloc(5000));
  usleep(120000);
  free(block);
}

// These differ only in a frame far from the allocation, at the same depth of the stack.
KEEP void shared_leaf() { free(escape(malloc(64))); }

KEEP void realigned(int size) {
  alignas(64) char aligned[64];
  escape(aligned);
  escape(alloca(size));
  shared_leaf();
}

KEEP void variable_frame(int size) {
  escape(alloca(size));
  realigned(4096 - size);
}

KEEP void left_path(int size) { variable_frame(size); }
KEEP void right_path(int size) { variable_frame(size); }
KEEP void in_handler(int) { shared_leaf(); }
KEEP void signalled() { raise(SIGUSR1); }
}

int main() {
  void* throughout = hold_throughout();
  free(hold_early());
  interleave();
  outlast_a_sleep();
  free(hold_at_peak());
  grow_by_realloc();
  grow_vectors();
  for (int i = 0; i < 3000; ++i)
    (i % 3 ? left_path : right_path)(16 + i / 7 % 5 * 64);
  signal(SIGUSR1, in_handler);
  for (int i = 0; i < 5; ++i)
    signalled();
  free(throughout);
}
