// Finds memory that the program shares with the recorder, and writes seeded garbage into it.
#pragma once

#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <random>
#include <span>
#include <vector>

inline std::mt19937_64 random_bits;

inline uint64_t below(uint64_t limit) { return random_bits() % limit; }

/// The last mapping whose path holds `name`.
inline std::span<uint8_t> shared_memory(const char* name) {
  FILE* maps = std::fopen("/proc/self/maps", "r");
  uint8_t* start = nullptr;
  uint8_t* end = nullptr;
  for (char line[512]; std::fgets(line, sizeof line, maps);) {
    if (std::strstr(line, name))
      std::sscanf(line, "%p-%p", reinterpret_cast<void**>(&start), reinterpret_cast<void**>(&end));
  }
  std::fclose(maps);
  return {start, end};
}

/// Small and extreme numbers get further into a reader than random ones do.
inline void spoil(std::span<uint8_t> bytes, uint64_t rarity) {
  for (size_t at = below(rarity); at < bytes.size(); at += 1 + below(2 * rarity)) {
    if (below(4) == 0)
      std::fill_n(&bytes[at], std::min<size_t>(1 + below(8), bytes.size() - at), 0xff);
    else
      bytes[at] = below(2) ? below(4) : random_bits();
  }
}

/// Only pages that are in use are worth spoiling, and the others would cost memory.
inline void spoil_used_pages(std::span<uint8_t> bytes, uint64_t rarity) {
  constexpr size_t page = 4096;
  std::vector<unsigned char> is_used(bytes.size() / page + 1);
  uint8_t* first = bytes.data() - reinterpret_cast<uintptr_t>(bytes.data()) % page;
  syscall(SYS_mincore, first, bytes.size(), is_used.data());
  for (size_t index = 0; index < bytes.size() / page; ++index) {
    uint8_t* start = std::max(first + index * page, bytes.data());
    if (is_used[index] & 1)
      spoil({start, first + (index + 1) * page}, rarity);
  }
}
