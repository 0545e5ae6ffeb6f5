#include "inject/mpi/outbox.h"

#include "inject/common/environment.h"
#include "inject/common/kernel.h"
#include "inject/common/link.h"
#include "inject/common/quick_clock.h"

namespace strata::mpi {
namespace {

/// A recorder that takes longer is taken for dead until it makes room again.
constexpr int64_t longest_wait = 5'000'000'000;

/// The recorder sleeps for longer than a burst of calls takes to fill the ring.
constexpr uint64_t bytes_between_wakes = 1 << 20;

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
  for (int64_t start = agent::now(); !try_post(record, rest);) {
    if (agent::ring().header().closed || agent::now() - start > longest_wait)
      return false;
    agent::system_call(SYS_nanosleep, &pause, nullptr);
  }
  return true;
}

}  // namespace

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

  int64_t start = agent::now();
  if (!post_when_possible(record, rest)) {
    ++unreported_losses;
    return false;
  }
  stalled.waited = agent::now() - start;
  post_when_possible(report, {});
  return true;
}

}  // namespace strata::mpi
