// Makes no mistake, but works right up to the ends of its blocks. It prints a digest of all
// results, which must not depend on who supplies the allocator and the string functions.
#include <dlfcn.h>
#include <immintrin.h>
#include <malloc.h>
#include <strings.h>
#include <sys/time.h>

#include <cerrno>
#include <clocale>
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <cwchar>
#include <memory>
#include <new>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

namespace {

uint64_t digest = 0;

void note(long value) { digest = digest * 1000003 + value; }
void note(const void* found, const void* start) {
  note(found ? static_cast<const char*>(found) - static_cast<const char*>(start) : -1);
}
void note_sign(int order) { note((order > 0) - (order < 0)); }

template <class Char>
std::vector<Char> text_of(size_t length, unsigned seed) {
  std::vector<Char> text(length + 1);
  for (size_t i = 0; i < length; ++i)
    text[i] = static_cast<Char>("abcABC\xe9"[(i * i + seed) % 7]);
  return text;
}

template <class Char>
void note_all(const std::vector<Char>& text) {
  for (Char letter : text)
    note(letter);
}

void narrow_strings(size_t length, size_t skip, locale_t locale) {
  std::vector<char> whole = text_of<char>(length + skip, 0);
  std::vector<char> other = text_of<char>(length, length % 3);
  const char* a = &whole[skip];
  const char* b = other.data();
  note(strlen(a) + strnlen(a, 5) + strspn(a, "abc") + strcspn(a, "C\xe9"));
  for (int letter : {0, +'B', +'z', 0xe9}) {
    for (const void* found : std::initializer_list<const void*>{
             strchr(a, letter), strrchr(a, letter), strchrnul(a, letter), memchr(a, letter, length),
             memrchr(a, letter, length), rawmemchr(a, 0)})
      note(found, a);
  }
  for (const char* wanted : {"", "b", "Bc", "cBB", "zz"}) {
    note(strstr(a, wanted), a);
    note(strpbrk(a, wanted), a);
    note(strcasestr(a, wanted), a);
    note(memmem(a, length, wanted, strlen(wanted)), a);
  }
  for (int order : {strcmp(a, b), strncmp(a, b, 9), memcmp(a, b, length), strcasecmp(a, b),
                    strncasecmp(a, b, 9), strcasecmp_l(a, b, locale), strcoll(a, b),
                    strncasecmp_l(a, b, 9, locale), memcmp(b, std::string(b).c_str(), length)})
    note_sign(order);

  std::vector<char> room(2 * length + 1, '-');
  char* to = room.data();
  auto done = [&](const void* result) {
    note(result, to);
    note_all(room);
  };
  done(stpcpy(to, a));
  done(strcat(to, b));
  done(strncat(strcpy(to, b), a, length / 2));
  done(strncpy(to, a, room.size()));
  done(stpncpy(to, b, length / 2));
  done(mempcpy(to + length + 1, a, length));
  done(memmove(to + 1, to, 2 * length));
  done(memmove(to, to + length / 2, length));
  done(memset(to + length, 'x', length + 1));
}

void wide_strings(size_t length) {
  std::vector<wchar_t> first = text_of<wchar_t>(length, 0);
  std::vector<wchar_t> second = text_of<wchar_t>(length, length % 3);
  const wchar_t* a = first.data();
  const wchar_t* b = second.data();
  note(wcslen(a) + wcsnlen(a, 5));
  for (const wchar_t* found : {wcschr(a, 'B'), wcsrchr(a, 'B'), wmemchr(a, 'B', length)})
    note(found, a);
  for (int order : {wcscmp(a, b), wcsncmp(a, b, 9), wmemcmp(a, b, length)})
    note_sign(order);
  std::vector<wchar_t> room(2 * length + 1);
  note(wcscat(wcscpy(room.data(), a), b), room.data());
  note(wcpncpy(wmemset(room.data(), 'x', length / 2) + length, a, length + 1), room.data());
  note_all(room);
}

void allocator() {
  for (size_t alignment = 8; alignment <= 1 << 20; alignment *= 8) {
    auto* block = static_cast<char*>(memalign(alignment, 100));
    note(reinterpret_cast<uintptr_t>(block) % alignment);
    memset(block, 1, malloc_usable_size(block));
    free(block);
  }
  for (size_t size : {24, 5000, 5 << 20, 24, 5000, 5 << 20}) {
    auto* block = static_cast<char*>(calloc(size, 1));
    note(block[0] + block[size - 1]++);
    auto* larger = static_cast<char*>(realloc(block, 3 * size));
    note(larger[size - 1]);
    free(larger);
  }
  volatile size_t too_much = SIZE_MAX / 2;
  void* kept = malloc(1);
  for (int way = 0; way < 3; ++way) {
    errno = 0;
    void* result = way == 0   ? malloc(too_much)
                   : way == 1 ? calloc(too_much, 4)
                              : realloc(kept, too_much);
    note(!result && errno == ENOMEM);
  }
  note(posix_memalign(&kept, 3, 1));
  free(kept);
  try {
    operator delete(operator new(too_much));
  } catch (const std::bad_alloc&) {
    note(1);
  }
  struct alignas(128) Wide {
    std::string name = std::string(40, 'x');
  };
  note(std::make_unique<Wide[]>(3)[2].name.size() + std::make_unique<Wide>()->name.size());
  delete[] new (std::nothrow) int[3];
  auto* vast = static_cast<volatile char*>(malloc(300 << 20));
  for (size_t offset = 0; offset < 300 << 20; offset += (1 << 20) + 77)
    vast[offset] = 1;
  free(const_cast<char*>(vast));
}

__attribute__((target("avx2"))) void masked_and_gathered() {
  std::vector<int> numbers = {1, 2, 3};
  __m256i mask = _mm256_setr_epi32(-1, -1, -1, 0, 0, 0, 0, 0);
  __m256i places = _mm256_setr_epi32(2, 1, 0, 50, 60, 70, 80, 90);
  _mm256_maskstore_epi32(numbers.data(), mask,
                         _mm256_mask_i32gather_epi32(mask, numbers.data(), places, mask, 4));
  if (numbers[0] != 3)
    abort();
}

/// Signals arrive in the middle of checks and of allocations, in several threads.
void under_signals() {
  signal(SIGPROF, [](int) {});
  itimerval timer{{0, 200}, {0, 200}};
  setitimer(ITIMER_PROF, &timer, nullptr);
  std::vector<size_t> sums(3);
  std::vector<std::jthread> threads;
  for (size_t& sum : sums) {
    threads.emplace_back([&sum] {
      for (size_t i = 0; i < 30000; ++i)
        sum += (std::string(20 + i % 50, 'x') + "y").find('y');
    });
  }
  threads.clear();
  note_all(sums);
}

}  // namespace

int main(int count, char** libraries) {
  locale_t locale = newlocale(LC_ALL_MASK, "C", nullptr);
  for (size_t length = 0; length < 1200; length += 1 + length / 40 * 9) {
    for (size_t skip : {0, 1, 15})
      narrow_strings(length, skip, locale);
    wide_strings(length);
  }
  allocator();
  if (__builtin_cpu_supports("avx2"))
    masked_and_gathered();
  under_signals();
  // The dynamic linker reads these names with string functions of its own.
  for (int i = 1; i < count; ++i) {
    void* library = dlopen(std::string(libraries[i]).c_str(), RTLD_NOW);
    note(library && dlsym(library, std::string("a symbol that is in no library").c_str()));
    note(library && dlclose(library));
  }
  printf("%lx\n", digest);
}
