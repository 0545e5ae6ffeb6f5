// Each function makes one mistake with the heap, and is chosen by its name. Comments mark the lines
// that a report must give.
#include <fcntl.h>
#include <immintrin.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <string>
#include <thread>
#include <vector>

namespace {

volatile long sink;

/// The compiler must not know where the pointer came from, or what becomes of the memory.
template <class T>
T hide(T value) {
  asm volatile("" : "+r"(value) : : "memory");
  return value;
}

template <class T = char>
T* block(size_t bytes) {
  return hide(static_cast<T*>(calloc(1, hide(bytes))));  // block
}

void release(void* pointer) {
  free(hide(pointer));  // release
  hide(0);
}

}  // namespace

#define CASE(name)                                             \
  extern "C" void name();                                      \
  const bool has_##name = cases().emplace(#name, name).second; \
  extern "C" __attribute__((noipa, optimize("no-optimize-sibling-calls"))) void name()

std::map<std::string, void (*)()>& cases() {
  static std::map<std::string, void (*)()> all;
  return all;
}

CASE(write_past_end) {
  auto* numbers = block<volatile int>(40);
  for (int i = 0; i <= 12; ++i)
    numbers[i] = i;  // write_past_end
}

CASE(read_past_odd_end) { sink = block<uint8_t>(13)[13]; }
CASE(read_before_start) { sink = block<long>(64)[-1]; }
CASE(read_across_end) { sink = *reinterpret_cast<long*>(block(20) + 15); }
CASE(write_to_empty) { *block<volatile char>(0) = 1; }
CASE(read_past_large) { sink = block<uint8_t>(1 << 20)[1 << 20]; }
CASE(write_past_vast) { block<volatile char>(200 << 20)[(200 << 20) + 3] = 1; }
CASE(write_past_aligned) { hide(static_cast<volatile char*>(aligned_alloc(256, 256)))[256] = 1; }
CASE(add_past_end) { __atomic_fetch_add(block<int>(8) + 2, 1, __ATOMIC_RELAXED); }

/// The flags of the comparison are still needed when the store is made.
CASE(write_between_compare_and_branch) {
  bool is_less = false;
  asm volatile("cmp $2, %2; movb $1, 8(%1); setl %0" : "=r"(is_less) : "a"(block(8)), "r"(1));
  if (!is_less)
    abort();
}

CASE(vector_write_past_end) { _mm_storeu_ps(hide(block<float>(24) + 3), _mm_setzero_ps()); }

CASE(read_after_free) {
  auto* numbers = block<int>(40);
  release(numbers);
  sink = numbers[2];  // read_after_free
}

CASE(write_long_after_free) {
  auto* letters = block<volatile char>(100);
  release(const_cast<char*>(letters));
  for (int i = 0; i < 20000; ++i)
    release(block(100));
  letters[99] = 1;
}

CASE(read_after_large_free) {
  auto* letters = block<uint8_t>(8 << 20);
  release(letters);
  sink = letters[5 << 20];
}

CASE(read_after_realloc) {
  auto* letters = block<uint8_t>(16);
  hide(realloc(hide(letters), 17));
  sink = letters[0];
}

CASE(stale_reference) {
  std::vector<int> numbers(4);
  const int* first = hide(numbers.data());
  numbers.resize(100);
  sink = *first;
}

CASE(double_free) {
  char* letters = block(32);
  release(letters);
  free(letters);  // double_free
}

CASE(realloc_after_free) {
  char* letters = block(32);
  release(letters);
  hide(realloc(letters, 64));
}

CASE(free_inside) { release(block(32) + 8); }
CASE(free_global) { release(const_cast<long*>(&sink)); }
CASE(delete_array) { delete hide(new int[4]); }
CASE(delete_array_of_one) { delete[] hide(new int); }
CASE(delete_malloced) { delete block<int>(4); }
CASE(free_new) { release(new (std::nothrow) int); }

CASE(copy_past_end) { hide(memcpy(block(30), block(40), hide(31))); }
CASE(long_copy_from_short) { hide(memcpy(block(5000), block(4000), hide(4001))); }
CASE(fill_past_end) { hide(memset(block(1000), 1, hide(1008))); }
CASE(string_copy_past_end) { hide(strcpy(block(5), hide("hello"))); }
CASE(length_of_unended) { sink = strlen(static_cast<char*>(hide(memset(block(7), 'x', 7)))); }
CASE(print_past_end) { sink = snprintf(block(4), hide(5), "%d", hide(1234)); }

CASE(kernel_write_past_end) { sink = read(open("/dev/zero", O_RDONLY), block(10), 11); }

CASE(kernel_read_after_free) {
  char* letters = block(10);
  release(letters);
  sink = write(open("/dev/null", O_WRONLY), letters, 10);
}

CASE(in_thread) {
  auto* numbers = block<int>(40);
  release(numbers);
  std::thread([=] { sink = numbers[0]; }).join();
}

CASE(in_child) {
  auto* letters = block<volatile char>(10);
  if (fork() == 0) {
    letters[10] = 1;
    _exit(0);
  }
  wait(nullptr);
}

CASE(write_to_null) { hide(static_cast<volatile long*>(nullptr))[1] = 1; }

int main(int count, char** names) {
  for (int i = 1; i < count; ++i)
    cases().at(names[i])();
}
