#include "inject/mpi/outbox.h"

#include <sys/auxv.h>

#include "inject/common/environment.h"
#include "inject/common/kernel.h"
#include "inject/common/link.h"
#include "inject/common/loaded_modules.h"

namespace strata::mpi {
namespace {

/// A recorder that takes longer is taken for dead until it makes room again.
constexpr int64_t longest_wait = 5'000'000'000;

/// The recorder sleeps for longer than a burst of calls takes to fill the ring.
constexpr uint64_t bytes_between_wakes = 1 << 20;

int (*quick_clock)(clockid_t, timespec*) = nullptr;
std::atomic<uint64_t> unreported_losses = 0;

bool try_post(std::span<const std::byte> record, std::span<const std::byte> rest) {
  uint8_t* payload = agent::ring().reserve(record.size() + rest.size());
  if (!payload)
    return false;
  __builtin_memcpy(payload, record.data(), record.size());
  __builtin_memcpy(payload + record.size(), rest.data(), rest.size());
  wire::Ring::commit(payload, wire::mpi);
  if (reinterpret_cast<uint64_t>(payload) % bytes_between_wakes < record.size() + rest.size() + 8)
    agent::wake_recorder(agent::settings());
  return true;
}

bool post_when_possible(std::span<const std::byte> record, std::span<const std::byte> rest) {
  constexpr timespec pause{0, 500'000};
  for (int64_t start = now(); !try_post(record, rest);) {
    if (agent::ring().header().closed || now() - start > longest_wait)
      return false;
    agent::system_call(SYS_nanosleep, &pause, nullptr);
  }
  return true;
}

}  // namespace

// The program may have replaced glibc's clock_gettime.
void find_clock() {
  const auto* vdso = reinterpret_cast<const void*>(getauxval(AT_SYSINFO_EHDR));
  quick_clock = reinterpret_cast<decltype(quick_clock)>(
      agent::library_export(vdso, "__vdso_clock_gettime").start);
}

int64_t now() {
  if (!quick_clock)
    return static_cast<int64_t>(agent::read_clock(CLOCK_MONOTONIC));
  timespec time;
  quick_clock(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1'000'000'000 + time.tv_nsec;
}

bool post_bytes(std::span<const std::byte> record, std::span<const std::byte> rest) {
  records::Stalled stalled{.lost = unreported_losses.load(std::memory_order_relaxed)};
  auto report = std::as_bytes(std::span(&stalled, 1));
  if (stalled.lost != 0) {
    if (!try_post(report, {})) {
      ++unreported_losses;
      return false;
    }
    unreported_losses = stalled.lost = 0;
  }
  if (try_post(record, rest))
    return true;

  int64_t start = now();
  if (!post_when_possible(record, rest)) {
    ++unreported_losses;
    return false;
  }
  stalled.waited = now() - start;
  post_when_possible(report, {});
  return true;
}

}  // namespace strata::mpi
