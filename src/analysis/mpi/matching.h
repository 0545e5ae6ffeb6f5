// Finds the transfers that belong together. It goes by their order alone, never by their times.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "model/profile.h"

namespace strata {

/// Every number is a position in `Profile::transfers`. A transfer that was summed up appears once
/// for each single one that it meets, and not for those that are summed up too.
struct MatchedTransfers {
  struct Message {
    uint32_t send = 0;
    uint32_t receive = 0;  ///< or a probe
  };
  std::vector<Message> messages;

  /// Each operation has the ranks that were recorded in it, which may not be all.
  size_t collectives() const { return starts.size() - 1; }
  std::span<const uint32_t> collective(size_t index) const {
    return {members.data() + starts[index], members.data() + starts[index + 1]};
  }
  std::vector<uint32_t> members;
  std::vector<size_t> starts{0};

  std::vector<uint32_t> unmatched;  ///< single sends and receives whose other side is missing
};

/// Transfers meet only within their own job.
MatchedTransfers match_transfers(const Profile& profile);

/// Whether the moment at which a transfer started was lost by summing.
inline bool is_summed(const Profile& profile, const Transfer& transfer) {
  return transfer.count != 1 || profile.mpi_calls[transfer.started_by].count > 1;
}

inline bool is_collective(TransferKind kind) { return kind >= TransferKind::barrier; }

}  // namespace strata
