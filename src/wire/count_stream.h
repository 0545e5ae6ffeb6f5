// What a translated program tells the recorder, so that it can simulate caches and branches.
//
// Each thread writes a stream of 64-bit words. A record is a header and then the values of the
// registers that addresses were made from. The header names a plan, which the translator wrote
// once for that way through a trace, and which says what the record stands for.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

namespace strata::wire::count {

enum class StepKind : uint8_t {
  fetch,
  read,
  write,
  untaken_branch,
  taken_branch,
  indirect_branch,  ///< `word` holds its target
  plan,             ///< begins a plan; `address` is its trace, and `word` the size of its records
};

struct Step {
  uint64_t address;  ///< of a branch itself; for an access, added to the word
  StepKind kind;
  uint8_t instruction;  ///< its position in the trace
  uint8_t word;         ///< its position in the record; 0 if the address is constant
  uint8_t size;         ///< at most `widest_step`
};
constexpr unsigned widest_step = 64;

struct Plans {
  std::atomic<uint32_t> size;
  std::array<Step, 30'000'000> steps;
};

/// Headers that name no plan. Each has an operand.
enum class Notice : uint32_t {
  entered = 1,  ///< a call begins; the operand is its node's offset in bytes
  left,
  collecting,  ///< what follows belongs to the `Counts` in that slot, or with 0 to none
  repeated,    ///< followed by a `Repetition` of the operand's plan
};
constexpr uint32_t first_plan = 8;
constexpr uint32_t max_plans = 1U << 23;

/// `words` counts the header too.
constexpr uint32_t header_of(uint32_t plan, unsigned words) { return plan << 8 | words; }
constexpr uint64_t header_of(Notice notice, uint32_t operand, unsigned words = 1) {
  return uint64_t{operand} << 32 | header_of(static_cast<uint32_t>(notice), words);
}

/// A plan's one or two accesses, made over and over at adjacent addresses.
struct Repetition {
  uint64_t header;
  std::array<uint64_t, 2> starts;
  uint64_t end;  ///< where the first would have gone on; below its start if it went down
};
constexpr unsigned repetition_words = sizeof(Repetition) / 8;

/// A ring of chunks, in a slot of its own. A chunk is sealed soon after it has `chunk_words`, and
/// has far more room, so that the program need not test at each record.
struct Stream {
  static constexpr uint32_t chunk_count = 8;
  static constexpr uint32_t chunk_words = 32 << 10;
  static constexpr uint32_t chunk_room = 8 << 20;

  uint32_t log_slot;
  uint32_t log_serial;
  uint64_t first_word;  ///< its address in the program
  std::atomic<uint32_t> sealed;
  std::atomic<uint32_t> consumed;
  std::atomic<bool> is_waiting;  ///< for `consumed` to change
  /// A chunk's number above a count of its words, all of them whole records.
  std::atomic<uint64_t> settled;
  std::array<uint32_t, chunk_count> sizes;
  std::array<uint64_t, chunk_count> tickets;  ///< order the chunks of all threads
  alignas(4096) std::array<std::array<uint64_t, chunk_room>, chunk_count> chunks;
};

/// Where a thread is in its stream. It moves with the thread from one `Counts` to the next.
struct StreamPlace {
  uint64_t* cursor;  ///< the end of the last whole record; null in counts that are not in use
  uint64_t* limit;
  uint64_t spill;  ///< the program's value of the register that holds the cursor
  uint64_t flags_spill;
  uint32_t slot;  ///< of the stream
  bool collects;
};

/// The part of the session that concerns simulation.
struct Simulating {
  bool cache;
  bool branches;
  uint32_t fetch_line_size;
  std::atomic<uint64_t> tickets;
  std::atomic<uint32_t> changes;    ///< grows after a stream has begun or ended
  std::atomic<uint32_t> is_asleep;  ///< the simulator; clearing it and waking it go together
  /// A robust mutex that the recorder holds, so the kernel tells here if it dies.
  alignas(64) std::array<std::atomic<uint32_t>, 16> listener;
};

}  // namespace strata::wire::count
