#include "collect/simulate/replay.h"

#include <cstring>

namespace strata::simulating {
namespace {

using wire::count::first_plan;
using wire::count::Notice;
using wire::count::Repetition;
using wire::count::StepKind;

uint32_t plan_in(uint64_t header) { return static_cast<uint32_t>(header) >> 8; }
unsigned words_in(uint64_t header) { return header & 0xff; }
uint32_t operand_in(uint64_t header) { return header >> 32; }

}  // namespace

inline void Replayer::search(const Probe& probe, uint64_t address, unsigned size,
                             Backlog& backlog) {
  now_ += FirstLevel::tick;
  if (first_level_.misses(address, address + size - 1, now_))
    backlog.add_miss(probe, address);
}

/// It reads no probe unless it must, since that would mostly wait on memory.
[[gnu::noinline]] void Replayer::recheck(const Check& check, uint64_t address, Backlog& backlog) {
  const Probe& last = program_.table.probes[check.probe];
  unsigned size = first_level_.line_size_at(address) - check.room;
  for (const Probe* probe = &last - check.covered; probe < &last; ++probe) {
    if (probe->kind != StepKind::fetch)
      search(*probe, address - last.address + probe->address, size, backlog);
  }
  search(last, address, size, backlog);
}

inline void Replayer::predict(const Plan& plan, const uint64_t* record, Tally& tally,
                              Progress& progress) {
  const Branch* branch = program_.table.branches.data() + plan.first_branch;
  uint64_t* mispredictions = &tally.mispredictions[plan.first_branch];
  for (const Branch* end = branch + plan.branches; branch != end; ++branch) {
    uint64_t is_wrong = predictor_.mispredicts(branch->address, branch->is_taken);
    *mispredictions++ += is_wrong;
    progress.branches += is_wrong << 32 | 1;
  }
  if (plan.target_word) {
    uint64_t is_wrong = predictor_.mispredicts_target(branch->address, record[plan.target_word]);
    *mispredictions += is_wrong;
    progress.indirect_branches += is_wrong << 32 | 1;
  }
}

/// Stops at the first record that is neither a known plan's nor a call's.
template <bool predicts>
const uint64_t* Replayer::replay_plans(const uint64_t* record, const uint64_t* end, Tally& tally) {
  constexpr size_t words_ahead = 512;
  const Plan* plans = program_.table.plans.data();
  const Check* checks = program_.table.checks.data();
  const size_t known = program_.table.plans.size() - first_plan;
  uint64_t* runs = tally.runs.data();
  Backlog backlog(program_.table, program_.last_level, tally);
  Progress progress{};
  uint64_t now = now_;
  while (record < end) {
    __builtin_prefetch(record + words_ahead);
    uint64_t header = *record;
    size_t number = header >> 8;
    if (number - first_plan >= known || header != plans[number].header) [[unlikely]] {
      auto notice = static_cast<Notice>(plan_in(header));
      if (notice != Notice::entered && notice != Notice::left)
        break;
      backlog.add_call(operand_in(header), notice == Notice::left, progress);
      ++record;
      continue;
    }
    const Plan& plan = plans[number];
    ++runs[number];
    progress.accesses += plan.accesses;
    for (const Check& check : std::span(checks + plan.first_check, checks + plan.end_check)) {
      uint64_t address = check.address + record[check.word];
      now += FirstLevel::tick;
      if (!first_level_.surely_hits(address, check.room, now)) {
        now_ = now;
        recheck(check, address, backlog);
        now = now_;
      }
    }
    if constexpr (predicts)
      predict(plan, record, tally, progress);
    record += words_in(header);
  }
  now_ = now;
  backlog.finish(progress);
  return record;
}

/// Each element counts as an access, but only those that reach a new line are looked up.
void Replayer::repeat(uint32_t number, const Repetition& repetition, Tally& tally) {
  constexpr uint64_t beyond_any_memory = uint64_t{1} << 44;
  std::span<const Probe> probes = program_.table.probes_of(number);
  bool goes_up = repetition.end >= repetition.starts[0];
  uint64_t length = (repetition.end - repetition.starts[0]) * (goes_up ? 1 : -1);
  if (probes.empty() || probes.size() > repetition.starts.size() || length > beyond_any_memory)
    return;
  uint64_t size = probes[0].size;
  uint64_t line_size = program_.caches.data.line_size;
  tally.runs[number] += length / size;
  for (const Probe& probe : probes)
    tally.totals[probe.kind == StepKind::read ? reads : writes] += length / size;
  Backlog backlog(program_.table, program_.last_level, tally);
  for (uint64_t done = 0; done < length;) {
    uint64_t within_lines = line_size;  // how far all can go on
    for (size_t i = 0; i < probes.size(); ++i) {
      uint64_t address = repetition.starts[i] + (goes_up ? done : -done);
      search(probes[i], address, size, backlog);
      uint64_t leading = (goes_up ? address + size - 1 : ~address) & (line_size - 1);
      within_lines = std::min(within_lines, line_size - 1 - leading);
    }
    done += (within_lines & -size) + size;
  }
  backlog.finish({});
}

bool Replayer::replay(std::span<const uint64_t> records) {
  program_.table.read(program_.written, program_.caches);
  const uint64_t* end = records.data() + records.size();
  for (const uint64_t* record = records.data(); record < end;) {
    Tally& tally = program_.tallies[slot_];
    record = program_.table.branches.empty() ? replay_plans<false>(record, end, tally)
                                             : replay_plans<true>(record, end, tally);
    if (record >= end)
      break;
    Repetition notice;
    std::memcpy(&notice, record, sizeof notice);
    auto kind = static_cast<Notice>(plan_in(notice.header));
    uint32_t operand = operand_in(notice.header);
    if (kind == Notice::collecting && operand < wire::count::slot_count) {
      slot_ = operand;
      ++record;
    } else if (kind == Notice::repeated && operand < program_.table.plans.size()) {
      repeat(operand, notice, tally);
      record += wire::count::repetition_words;
    } else {
      return false;
    }
  }
  return true;
}

}  // namespace strata::simulating
