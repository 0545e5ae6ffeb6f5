#include "collect/simulate/backlog.h"

#include <bit>
#include <cstring>

namespace strata::simulating {
namespace {

using Pair [[gnu::vector_size(16)]] = int64_t;
using Halves [[gnu::vector_size(16)]] = uint32_t;
using Pairs = std::array<Pair, event_count / 2>;

Pair pair_of(uint64_t word) {
  return std::bit_cast<Pair>(__builtin_shufflevector(
      std::bit_cast<Halves>(Pair{static_cast<int64_t>(word)}), Halves{}, 0, 4, 1, 5));
}

template <int sign>
void add(Events& sums, Pairs totals, const Progress& progress) {
  totals[reads / 2] += pair_of(progress.accesses);
  totals[branches / 2] += pair_of(progress.branches);
  totals[indirect_branches / 2] += pair_of(progress.indirect_branches);
#pragma GCC unroll 6
  for (size_t i = 0; i < totals.size(); ++i) {
    Pair sum;
    std::memcpy(&sum, &sums[2 * i], sizeof sum);
    sum += sign * totals[i];
    std::memcpy(&sums[2 * i], &sum, sizeof sum);
  }
}

/// What a miss adds to the totals, by its kind and whether it misses the last level too.
constexpr auto miss_costs = [] {
  std::array<std::array<Events, 2>, 3> costs{};
  for (size_t kind = 0; kind < costs.size(); ++kind) {
    costs[kind][0][first_level_misses + kind] = costs[kind][1][first_level_misses + kind] = 1;
    costs[kind][1][last_level_misses + kind] = 1;
  }
  return costs;
}();

}  // namespace

/// A call's cost is the totals at its end less those at its start.
void Backlog::clear() {
  std::array<Pairs, capacity + 1> totals;  // after each number of misses
  totals[0] = std::bit_cast<Pairs>(tally_.totals);
  for (size_t i = 0; i < miss_count_; ++i) {
    auto [probe, address] = misses_[i];
    bool missed_again = last_level_.misses(address, address + probe->size - 1);
    Tally::Misses& own = tally_.misses[probe - probes_];
    ++own.first_level;
    own.last_level += missed_again;
    auto cost = std::bit_cast<Pairs>(miss_costs[static_cast<size_t>(probe->kind)][missed_again]);
#pragma GCC unroll 6
    for (size_t pair = 0; pair < cost.size(); ++pair)
      totals[i + 1][pair] = totals[i][pair] + cost[pair];
  }
  for (const Moment& start : std::span(moments_[0].rows.data(), moments_[0].count)) {
    add<-1>(start.calls->inclusive, totals[start.misses], start.progress);
    ++start.calls->open;
  }
  for (const Moment& end : std::span(moments_[1].rows.data(), moments_[1].count)) {
    add<1>(end.calls->inclusive, totals[end.misses], end.progress);
    --end.calls->open;
  }
  tally_.totals = std::bit_cast<Events>(totals[miss_count_]);
  miss_count_ = moments_[0].count = moments_[1].count = 0;
}

void Backlog::finish(const Progress& progress) {
  clear();
  add<1>(tally_.totals, {}, progress);
}

}  // namespace strata::simulating
