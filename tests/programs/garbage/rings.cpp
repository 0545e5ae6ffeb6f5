// Starts children that each write garbage into the ring that they share with the recorder.
#include <sys/wait.h>

#include "spoil.h"
#include "wire/heap_access.h"
#include "wire/ring.h"

namespace wire = strata::wire;

namespace {

constexpr size_t ring_size = sizeof(wire::RingHeader) + (4 << 20);

void send_nonsense(const wire::Ring& ring) {
  constexpr std::array access_sizes = {sizeof(wire::HeapImage), sizeof(wire::HeapThread),
                                       sizeof(wire::HeapWindow), sizeof(wire::HeapFault)};
  std::array<uint64_t, 3> kinds = {wire::mpi, 1 + below(wire::mpi),
                                   wire::heap_image + below(access_sizes.size())};
  auto kind = static_cast<uint32_t>(kinds[below(kinds.size())]);
  for (int record = 0; record < 20; ++record) {
    size_t size = kind >= wire::heap_image ? access_sizes[kind - wire::heap_image]
                  : below(2)               ? 48 + 40 * below(4)
                                           : below(200);
    if (uint8_t* payload = ring.reserve(size)) {
      spoil({payload, size}, 12);
      if (kind == wire::mpi && size != 0)
        payload[0] = record < 3 ? record : below(6);
      wire::Ring::commit(payload, kind);
    }
  }
}

[[noreturn]] void misbehave(int child) {
  random_bits.seed(child);
#pragma omp parallel num_threads(2)
  {
#pragma omp critical
    std::free(std::calloc(1 + below(999), 1));
  }
  std::span<uint8_t> memory = shared_memory("/memfd:strata");
  if (memory.size() < ring_size)
    _exit(1);
  uint64_t all = UINT64_MAX;
  syscall(SYS_rt_sigprocmask, SIG_BLOCK, &all, nullptr, sizeof all);
  wire::Ring ring(memory.data(), ring_size);
  if (child % 4 == 0)
    spoil(memory.first(sizeof(wire::RingHeader) + ring.header().reserved), 200);
  else if (child % 4 == 1)
    spoil_used_pages(memory.subspan(ring_size), 40);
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
