#include "binary/cold_parts.h"

#include <cstring>

#include "binary/instructions.h"

namespace strata {

std::string_view ColdParts::code(const UnwindEntry& entry) const {
  return file_.bytes_at(entry.start).substr(0, entry.size());
}

/// Adds what look like jumps from `entry` to a wanted entry. The parts of a function lie in
/// different sections, so such a jump has a 32-bit distance, and looking for its bytes is far
/// quicker than decoding. `is_instruction` weeds out the few chance matches.
template <class Wanted>
void ColdParts::scan(const UnwindEntry& entry, Wanted wanted, std::vector<FarJump>& jumps) const {
  std::string_view bytes = code(entry);
  AddressRange all_code{entries_.front().start, entries_.back().end};
  auto consider = [&](size_t at, size_t size) {
    int32_t distance = 0;
    std::memcpy(&distance, bytes.data() + at + size - 4, 4);
    uint64_t target = entry.start + at + size + distance;
    if (entry.contains(target) || !all_code.contains(target))
      return;
    if (const UnwindEntry* into = range_at(entries_, target); into && wanted(*into, target))
      jumps.push_back({&entry, at + size, into, target});
  };
  for (size_t at = 0; (at = bytes.find('\xe9', at)) != bytes.npos && at + 5 <= bytes.size(); ++at)
    consider(at, 5);
  for (size_t at = 0; (at = bytes.find('\x0f', at)) != bytes.npos && at + 6 <= bytes.size(); ++at) {
    if ((bytes[at + 1] & 0xf0) == 0x80)
      consider(at, 6);
  }
}

bool ColdParts::is_instruction(const FarJump& jump) const {
  std::string_view before = code(*jump.from).substr(0, jump.end);
  return std::ranges::any_of(decode_instructions(before, jump.from->start),
                             [&](const Instruction& instruction) {
                               return instruction.jumps() && instruction.target == jump.to;
                             });
}

bool ColdParts::jumps_into(const UnwindEntry& from, const UnwindEntry& into) const {
  std::vector<FarJump> jumps;
  scan(
      from, [&](const UnwindEntry& entry, uint64_t) { return &entry == &into; }, jumps);
  return !jumps.empty();
}

/// A tail call goes to a function's start, so a jump past the start joins two parts of one. Where
/// neither has a frame, the cold one comes first: linkers put .text.unlikely ahead of .text.
const UnwindEntry* ColdParts::returns_to(const UnwindEntry& part) const {
  std::vector<FarJump> jumps;
  auto could_own = [&](const UnwindEntry& entry, uint64_t target) {
    return !entry.mid_function && target != entry.start &&
           (part.mid_function || entry.start > part.start);
  };
  scan(part, could_own, jumps);
  for (const FarJump& jump : jumps) {
    if (jumps_into(*jump.into, part) && is_instruction(jump))
      return jump.into;
  }
  return nullptr;
}

const UnwindEntry* ColdParts::entered_from(const UnwindEntry& part) {
  if (!inbound_) {
    inbound_.emplace();
    for (const UnwindEntry& entry : entries_) {
      if (!entry.mid_function)
        scan(
            entry, [](const UnwindEntry& into, uint64_t) { return into.mid_function; }, *inbound_);
    }
    std::ranges::sort(*inbound_, {}, &FarJump::into);
  }
  const UnwindEntry* owner = nullptr;
  for (const FarJump& jump : std::ranges::equal_range(*inbound_, &part, {}, &FarJump::into)) {
    if (jump.from == owner || !is_instruction(jump))
      continue;
    if (owner)
      return nullptr;
    owner = jump.from;
  }
  return owner;
}

const UnwindEntry* ColdParts::owner(const UnwindEntry& part) {
  if (!file_.is_x86_64())
    return nullptr;
  const UnwindEntry* owner = returns_to(part);
  return owner || !part.mid_function ? owner : entered_from(part);
}

}  // namespace strata
