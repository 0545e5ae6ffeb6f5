// Sets of ranks, what each of them costs, and the words for them.
#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "model/cost.h"

namespace strata {

using RankCosts = std::unordered_map<int32_t, Cost>;

std::vector<std::pair<int32_t, Cost>> in_rank_order(const RankCosts& costs);

/// The ranks that have at least a quarter of the largest cost, in order.
std::vector<int32_t> main_ranks(const RankCosts& costs);

/// How one cost varies among the ranks.
struct Spread {
  Cost least = 0;
  Cost mean = 0;
  Cost most = 0;
  int32_t least_rank = 0;
  int32_t most_rank = 0;
};

/// `ranks` is sorted and not empty; those that are not in `costs` cost nothing.
Spread spread_over(const std::vector<int32_t>& ranks, const RankCosts& costs);

/// `rank 1`, `ranks 0-3, 7`, or `512 ranks (0, 2, 4, ...)`. They may be in any order, and repeat.
std::string rank_phrase(std::vector<int32_t> ranks);

/// The same for the ranks below `size` that are not among `present`, which is sorted; or nothing.
std::string absent_rank_phrase(const std::vector<int32_t>& present, int32_t size);

}  // namespace strata
