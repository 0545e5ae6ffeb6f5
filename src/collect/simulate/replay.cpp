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

[[gnu::noinline]] void Replayer::search(const Probe& probe, uint64_t address, uint64_t now,
                                        Tally& tally) {
  uint64_t last = address + probe.reach;
  auto side = probe.kind == StepKind::fetch ? FirstLevel::instructions : FirstLevel::data;
  if (!first_level_.misses(side, address, last, now))
    return;
  bool missed_again = program_.last_level.misses(address, last);
  Tally::Misses& misses = tally.misses[&probe - program_.table.probes.data()];
  ++misses.first_level;
  misses.last_level += missed_again;
  ++tally.totals[first_level_misses + static_cast<size_t>(probe.kind)];
  tally.totals[last_level_misses + static_cast<size_t>(probe.kind)] += missed_again;
}

/// Stops at the first record that is neither a known plan's nor a call's.
const uint64_t* Replayer::replay_plans(const uint64_t* record, const uint64_t* end, Tally& tally) {
  const PlanTable& table = program_.table;
  const size_t known = table.plans.size() - first_plan;
  uint64_t now = now_;
  while (record < end) {
    uint64_t header = *record;
    uint32_t number = plan_in(header);
    if (number - first_plan >= known || words_in(header) == 0) {
      if (static_cast<Notice>(number) == Notice::entered)
        tally.enter(operand_in(header));
      else if (static_cast<Notice>(number) == Notice::left)
        tally.leave(operand_in(header));
      else
        break;
      ++record;
      continue;
    }
    const Plan& plan = table.plans[number];
    ++tally.runs[number];
    tally.totals[reads] += plan.reads;
    tally.totals[writes] += plan.writes;
    for (const Probe& probe : table.probes_of(plan)) {
      uint64_t address = probe.address + (record[probe.word] & probe.word_mask);
      if (!first_level_.surely_hits(probe.first_hint, address >> probe.line_bits,
                                    (address + probe.reach) >> probe.line_bits, ++now))
        search(probe, address, now, tally);
    }
    if (!table.branches.empty())
      predict(plan, record, tally);
    record += words_in(header);
  }
  now_ = now;
  return record;
}

inline void Replayer::predict(const Plan& plan, const uint64_t* record, Tally& tally) {
  const Branch* branch = program_.table.branches.data() + plan.first_branch;
  uint64_t* mispredictions = &tally.mispredictions[plan.first_branch];
  uint64_t missed = 0;
  for (const Branch* end = branch + plan.branches; branch != end; ++branch) {
    bool is_wrong = predictor_.mispredicts(branch->address, branch->is_taken);
    *mispredictions++ += is_wrong;
    missed += is_wrong;
  }
  tally.totals[branches] += plan.branches;
  tally.totals[branch_misses] += missed;
  if (plan.target_word) {
    bool is_wrong = predictor_.mispredicts_target(branch->address, record[plan.target_word]);
    *mispredictions += is_wrong;
    ++tally.totals[indirect_branches];
    tally.totals[indirect_misses] += is_wrong;
  }
}

/// Each element counts as an access, but only those that reach a new line are looked up.
void Replayer::repeat(uint32_t number, const Repetition& repetition, Tally& tally) {
  constexpr uint64_t beyond_any_memory = uint64_t{1} << 44;
  const Plan& plan = program_.table.plans[number];
  std::span<const Probe> probes = program_.table.probes_of(plan);
  bool goes_up = repetition.end >= repetition.starts[0];
  uint64_t length = (repetition.end - repetition.starts[0]) * (goes_up ? 1 : -1);
  if (probes.empty() || probes.size() > repetition.starts.size() || length > beyond_any_memory)
    return;
  uint64_t size = probes[0].reach + 1;
  uint64_t line_size = program_.caches.data.line_size;
  tally.runs[number] += length / size;
  tally.totals[reads] += length / size * plan.reads;
  tally.totals[writes] += length / size * plan.writes;
  for (uint64_t done = 0; done < length;) {
    uint64_t within_lines = line_size;  // how far all can go on
    for (size_t i = 0; i < probes.size(); ++i) {
      uint64_t address = repetition.starts[i] + (goes_up ? done : -done);
      search(probes[i], address, ++now_, tally);
      uint64_t leading = (goes_up ? address + size - 1 : ~address) & (line_size - 1);
      within_lines = std::min(within_lines, line_size - 1 - leading);
    }
    done += (within_lines & -size) + size;
  }
}

bool Replayer::replay(std::span<const uint64_t> records) {
  program_.table.read(program_.written, program_.caches);
  const uint64_t* end = records.data() + records.size();
  for (const uint64_t* record = records.data(); record < end;) {
    Tally& tally = program_.tallies[slot_];
    record = replay_plans(record, end, tally);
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
