// Starts children that each write garbage into the memory that they share with the recorder.
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <random>
#include <vector>

#include "../../../src/wire/records.h"
#include "../../../src/wire/ring.h"

namespace wire = strata::wire;

namespace {

constexpr size_t ring_size = sizeof(wire::RingHeader) + (4 << 20);

std::mt19937_64 random_bits;

uint64_t below(uint64_t limit) { return random_bits() % limit; }

std::span<uint8_t> shared_memory() {
  FILE* maps = std::fopen("/proc/self/maps", "r");
  uint8_t* start = nullptr;
  uint8_t* end = nullptr;
  for (char line[512]; std::fgets(line, sizeof line, maps);) {
    if (std::strstr(line, "/memfd:strata"))
      std::sscanf(line, "%p-%p", reinterpret_cast<void**>(&start), reinterpret_cast<void**>(&end));
  }
  std::fclose(maps);
  return {start, end};
}

/// Small and extreme numbers get further into a reader than random ones do.
void spoil(std::span<uint8_t> bytes, uint64_t rarity) {
  for (size_t at = 0; at < bytes.size(); ++at) {
    if (below(rarity) != 0)
      continue;
    if (below(4) == 0)
      std::fill_n(&bytes[at], std::min<size_t>(1 + below(8), bytes.size() - at), 0xff);
    else
      bytes[at] = below(2) ? below(4) : random_bits();
  }
}

void send_nonsense(const wire::Ring& ring) {
  auto kind = static_cast<uint32_t>(below(2) ? uint64_t{wire::mpi} : 1 + below(wire::mpi));
  for (int record = 0; record < 20; ++record) {
    size_t size = below(2) ? 48 + 40 * below(4) : below(200);
    if (uint8_t* payload = ring.reserve(size)) {
      spoil({payload, size}, 12);
      if (kind == wire::mpi && size != 0)
        payload[0] = record < 3 ? record : below(6);
      wire::Ring::commit(payload, kind);
    }
  }
}

/// Only pages that are in use are worth spoiling, and the others would cost memory.
void spoil_used_pages(std::span<uint8_t> bytes) {
  constexpr size_t page = 4096;
  std::vector<unsigned char> is_used(bytes.size() / page + 1);
  uint8_t* first = bytes.data() - reinterpret_cast<uintptr_t>(bytes.data()) % page;
  syscall(SYS_mincore, first, bytes.size(), is_used.data());
  for (size_t index = 0; index < bytes.size() / page; ++index) {
    uint8_t* start = std::max(first + index * page, bytes.data());
    if (is_used[index] & 1)
      spoil({start, first + (index + 1) * page}, 40);
  }
}

[[noreturn]] void misbehave(int child) {
  random_bits.seed(child);
#pragma omp parallel num_threads(2)
  {
#pragma omp critical
    std::free(std::calloc(1 + below(999), 1));
  }
  std::span<uint8_t> memory = shared_memory();
  if (memory.size() < ring_size)
    _exit(1);
  uint64_t all = UINT64_MAX;
  syscall(SYS_rt_sigprocmask, SIG_BLOCK, &all, nullptr, sizeof all);
  wire::Ring ring(memory.data(), ring_size);
  if (child % 4 == 0)
    spoil(memory.first(sizeof(wire::RingHeader) + ring.header().reserved), 200);
  else if (child % 4 == 1)
    spoil_used_pages(memory.subspan(ring_size));
  else
    send_nonsense(ring);
  for (;;)
    syscall(SYS_exit_group, 0);
}

}  // namespace

int main(int count, char** arguments) {
  for (int child = 0; count > 1 && child < std::atoi(arguments[1]); ++child) {
    if (fork() == 0)
      misbehave(child);
    if (int status = 0; wait(&status) < 0 || (WIFEXITED(status) && WEXITSTATUS(status) != 0))
      return 1;
  }
  std::puts("done");
}
