#include "views/otf2/events.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <ranges>

#include "analysis/mpi/matching.h"

namespace strata::otf2 {
namespace {

/// The operation of `MPI_Bcast`, `MPI_Ibcast`, `MPI_Bcast_init` and so on.
OTF2_CollectiveOp operation_of(const std::string& function) {
  // A name comes before any that is part of it.
  constexpr std::pair<std::string_view, OTF2_CollectiveOp> operations[] = {
      {"barrier", OTF2_COLLECTIVE_OP_BARRIER},
      {"bcast", OTF2_COLLECTIVE_OP_BCAST},
      {"allgatherv", OTF2_COLLECTIVE_OP_ALLGATHERV},
      {"allgather", OTF2_COLLECTIVE_OP_ALLGATHER},
      {"gatherv", OTF2_COLLECTIVE_OP_GATHERV},
      {"gather", OTF2_COLLECTIVE_OP_GATHER},
      {"reduce_scatter_block", OTF2_COLLECTIVE_OP_REDUCE_SCATTER_BLOCK},
      {"reduce_scatter", OTF2_COLLECTIVE_OP_REDUCE_SCATTER},
      {"scatterv", OTF2_COLLECTIVE_OP_SCATTERV},
      {"scatter", OTF2_COLLECTIVE_OP_SCATTER},
      {"alltoallv", OTF2_COLLECTIVE_OP_ALLTOALLV},
      {"alltoallw", OTF2_COLLECTIVE_OP_ALLTOALLW},
      {"alltoall", OTF2_COLLECTIVE_OP_ALLTOALL},
      {"allreduce", OTF2_COLLECTIVE_OP_ALLREDUCE},
      {"reduce", OTF2_COLLECTIVE_OP_REDUCE},
      {"exscan", OTF2_COLLECTIVE_OP_EXSCAN},
      {"scan", OTF2_COLLECTIVE_OP_SCAN},
      {"finalize", OTF2_COLLECTIVE_OP_DESTROY_HANDLE},
      {"free", OTF2_COLLECTIVE_OP_DESTROY_HANDLE},
      {"close", OTF2_COLLECTIVE_OP_DESTROY_HANDLE},
      {"comm_", OTF2_COLLECTIVE_OP_CREATE_HANDLE},
      {"create", OTF2_COLLECTIVE_OP_CREATE_HANDLE},
      {"open", OTF2_COLLECTIVE_OP_CREATE_HANDLE}};
  std::string name = absl::AsciiStrToLower(function);
  for (auto [part, operation] : operations) {
    if (name.find(part) != name.npos)
      return operation;
  }
  return OTF2_COLLECTIVE_OP_BARRIER;
}

}  // namespace

EventWriter::EventWriter(const Profile& profile, const Trace* trace, Definitions& definitions)
    : profile_(profile), trace_(trace), definitions_(definitions) {
  for (uint32_t index = 0; trace && index < profile.transfers.size(); ++index) {
    const Transfer& transfer = profile.transfers[index];
    auto is_written = [&](uint32_t call) {
      return call != no_call && trace->call(call).count == 1;
    };
    if (is_summed(profile, transfer) || !is_written(transfer.started_by))
      continue;
    uses_.emplace_back(transfer.started_by, index);
    if (transfer.completed_by != transfer.started_by && is_written(transfer.completed_by))
      uses_.emplace_back(transfer.completed_by, index);
  }
  std::ranges::stable_sort(uses_);
}

int64_t EventWriter::write(OTF2_EvtWriter* writer, ThreadId thread, std::span<const Stint> stints) {
  writer_ = writer;
  now_ = 0;
  auto stint = stints.begin();
  for (uint32_t position :
       trace_ ? std::span(trace_->lanes[thread].calls) : std::span<const uint32_t>()) {
    const MpiCall& call = trace_->call(position);
    for (; stint != stints.end() && stint->time < call.entered; ++stint)
      write_stint(*stint);
    if (call.count != 0)
      write_call(position);
  }
  for (; stint != stints.end(); ++stint)
    write_stint(*stint);
  leave_until(0);
  return now_;
}

void EventWriter::leave_until(size_t depth) {
  for (; open_.size() > depth; open_.pop_back())
    OTF2(EvtWriter_Leave, writer_, nullptr, now_, definitions_.region(open_.back()));
}

/// What the last stack and this one share is taken to have gone on between them.
void EventWriter::move_to(StackId stack, int64_t time) {
  path_.clear();
  for (; stack != StackId::root; stack = profile_.stacks[stack].parent) {
    for (const SourceFrame& frame :
         profile_.locations[profile_.stacks[stack].location].frames | std::views::reverse)
      path_.push_back(frame.function);
  }
  std::ranges::reverse(path_);
  leave_until(std::ranges::mismatch(open_, path_).in1 - open_.begin());
  now_ = std::max(now_, time);
  while (open_.size() < path_.size()) {
    open_.push_back(path_[open_.size()]);
    OTF2(EvtWriter_Enter, writer_, nullptr, now_, definitions_.region(open_.back()));
  }
}

void EventWriter::write_stint(const Stint& stint) {
  if (stint.time <= now_)
    return;
  // Samples come a little early or late. Only a gap of more than a sample is a pause.
  bool is_pause = stint.time - now_ > 2 * stint.length;
  move_to(stint.stack, is_pause ? stint.time - static_cast<int64_t>(stint.length) : now_);
  now_ = stint.time;
}

void EventWriter::write_call(uint32_t position) {
  const MpiCall& call = trace_->call(position);
  move_to(call.stack, call.entered);
  auto uses = std::ranges::equal_range(uses_, position, {}, &Use::first);
  for (auto [user, transfer] : uses) {
    if (profile_.transfers[transfer].started_by == position)
      write_edge(transfer, false);
  }
  now_ = std::max(now_, Trace::end_of(call));
  for (auto [user, transfer] : uses) {
    if (profile_.transfers[transfer].completed_by == position)
      write_edge(transfer, true);
  }
  leave_until(std::max<size_t>(open_.size(), 1) - 1);
}

void EventWriter::write_edge(uint32_t transfer, bool is_end) {
  const Transfer& row = profile_.transfers[transfer];
  std::optional<OTF2_CommRef> communicator = definitions_.communicator(row.communicator);
  if (!communicator || row.kind == TransferKind::probe)
    return;
  if (!is_end && !open_.empty())
    definitions_.set_role(open_.back(), row.kind);
  if (is_collective(row.kind))
    return write_collective(transfer, *communicator, is_end);
  std::optional<uint32_t> peer = definitions_.rank_within(*communicator, row.peer);
  if (!peer)
    return;
  bool blocks = row.started_by == row.completed_by;
  if (row.kind == TransferKind::send) {
    if (blocks && !is_end)
      OTF2(EvtWriter_MpiSend, writer_, nullptr, now_, *peer, *communicator, row.tag, row.sent);
    else if (!is_end)
      OTF2(EvtWriter_MpiIsend, writer_, nullptr, now_, *peer, *communicator, row.tag, row.sent,
           transfer);
    else if (!blocks)
      OTF2(EvtWriter_MpiIsendComplete, writer_, nullptr, now_, transfer);
  } else if (blocks && is_end) {
    OTF2(EvtWriter_MpiRecv, writer_, nullptr, now_, *peer, *communicator, row.tag, row.received);
  } else if (is_end) {
    OTF2(EvtWriter_MpiIrecv, writer_, nullptr, now_, *peer, *communicator, row.tag, row.received,
         transfer);
  } else if (!blocks) {
    OTF2(EvtWriter_MpiIrecvRequest, writer_, nullptr, now_, transfer);
  }
}

void EventWriter::write_collective(uint32_t transfer, OTF2_CommRef communicator, bool is_end) {
  const Transfer& row = profile_.transfers[transfer];
  bool blocks = row.started_by == row.completed_by;
  if (!is_end) {
    blocks ? OTF2(EvtWriter_MpiCollectiveBegin, writer_, nullptr, now_)
           : OTF2(EvtWriter_NonBlockingCollectiveRequest, writer_, nullptr, now_, transfer);
    return;
  }
  OTF2_CollectiveOp operation = operation_of(trace_->name_of(trace_->call(row.started_by)));
  uint32_t root =
      definitions_.rank_within(communicator, row.peer).value_or(OTF2_COLLECTIVE_ROOT_NONE);
  if (blocks)
    OTF2(EvtWriter_MpiCollectiveEnd, writer_, nullptr, now_, operation, communicator, root,
         row.sent, row.received);
  else
    OTF2(EvtWriter_NonBlockingCollectiveComplete, writer_, nullptr, now_, operation, communicator,
         root, row.sent, row.received, transfer);
}

}  // namespace strata::otf2
