// The live blocks, by address.
//
// Each 32 bytes of the address space has a list of the blocks that start there. Unlike a hash
// table, that needs no rehashing and is as local in the caches as the program's own heap.
#pragma once

#include <array>
#include <cstdint>

#include "inject/heap/own_memory.h"

namespace strata::heap {

struct Block {
  static constexpr uint64_t largest_size = (uint64_t{1} << 40) - 1;
  static constexpr uint32_t stamp_mask = (1 << 24) - 1;
  static constexpr uint8_t longest_chain = 255;

  uint64_t address : 48;  ///< 0 in a row that is not in use
  uint64_t thread : 8;
  uint64_t chain : 8;  ///< how often it has grown
  uint64_t size : 40;
  uint64_t stamp : 24;  ///< its thread's count of allocations
  uint64_t born : 61;
  uint64_t points : 3;  ///< see sampling.h
  uint32_t site;
  uint32_t next;
};

class BlockTable {
 public:
  // These three need no lock. An answer is never false for a block that the caller owns.

  static bool has_neighbours(const void* block) {
    return __atomic_load_n(&neighbours(reinterpret_cast<uint64_t>(block)), __ATOMIC_RELAXED) != 0;
  }

  static bool may_hold(const void* block) {
    const uint32_t* list = has_neighbours(block) ? list_for(block) : nullptr;
    return list && __atomic_load_n(list, __ATOMIC_RELAXED) != 0;
  }

  /// Fetches the block's list, and the word before the block, which most allocators will want.
  static void prefetch(const void* block) {
    __builtin_prefetch(list_for(block), 1);
    __builtin_prefetch(static_cast<const size_t*>(block) - 1, 1);
  }

  /// Call it before the first block. With few blocks, `may_hold` need seldom look at the lists.
  static void expect_few(bool few) {
    filter_mask = few ? filter.size() - 1 : 0;
    filter[0] = few ? 0 : crowded;
  }

  /// The block's row, or 0 if there is no memory for it.
  __attribute__((always_inline)) uint32_t add(const Block& block) {
    uint32_t*& lists = region_of(block.address);
    if ((!lists || unused_ == 0) && !make_room(lists)) [[unlikely]]
      return 0;
    uint32_t row = unused_;
    uint32_t& first = lists[list_of(block.address)];
    unused_ = rows_[row].next;
    __builtin_prefetch(&rows_[unused_], 1);
    // A copy of the whole would load words that were just stored in parts, which stalls.
    Block& fresh = rows_[row];
    fresh.address = block.address;
    fresh.thread = block.thread;
    fresh.chain = block.chain;
    fresh.size = block.size;
    fresh.stamp = block.stamp;
    fresh.born = block.born;
    fresh.points = block.points;
    fresh.site = block.site;
    fresh.next = first;
    count_neighbour(block.address, 1);
    __atomic_store_n(&first, row, __ATOMIC_RELAXED);
    return row;
  }

  bool holds(uint64_t address) const {
    const uint32_t* lists = region_of(address);
    uint32_t row = lists ? lists[list_of(address)] : 0;
    while (row != 0 && rows_[row].address != address)
      row = rows_[row].next;
    return row != 0;
  }

  /// Takes out the block at `address`, if there is one, and shows it to `visit` on the way.
  template <class Visit>
  void remove(uint64_t address, Visit visit) {
    uint32_t* lists = region_of(address);
    if (!lists)
      return;
    for (uint32_t* link = &lists[list_of(address)]; *link != 0; link = &rows_[*link].next) {
      uint32_t row = *link;
      Block& block = rows_[row];
      if (block.address != address)
        continue;
      expect_removals_near(row);
      visit(block);
      __atomic_store_n(link, block.next, __ATOMIC_RELAXED);
      count_neighbour(address, -1);
      block.address = 0;
      block.next = unused_;
      unused_ = row;
      return;
    }
  }

  const OwnVector<Block>& rows() const { return rows_; }

  /// For a table that fork copied halfway through a change.
  void abandon() {
    for (uint32_t*& lists : regions) {
      if (lists)
        lists = nullptr;
    }
    *this = {};
  }

 private:
  static constexpr unsigned region_bits = 27;
  static constexpr unsigned list_bits = 5;
  static constexpr size_t lists_in_region = size_t{1} << (region_bits - list_bits);
  static inline constinit std::array<uint32_t*, size_t{1} << (47 - region_bits)> regions{};

  /// Counts of the blocks whose addresses agree in some bits, small enough to stay in the cache.
  static inline constinit std::array<uint8_t, 1 << 13> filter{};
  static inline constinit size_t filter_mask = 0;
  static constexpr uint8_t crowded = 255;  // and stays so

  static uint8_t& neighbours(uint64_t address) {
    return filter[(address >> 4 ^ address >> 17) & filter_mask];
  }
  static void count_neighbour(uint64_t address, int change) {
    if (uint8_t& count = neighbours(address); count != crowded)
      __atomic_store_n(&count, count + change, __ATOMIC_RELAXED);
  }

  static uint32_t*& region_of(uint64_t address) {
    return regions[(address >> region_bits) % regions.size()];
  }
  static size_t list_of(uint64_t address) { return (address >> list_bits) % lists_in_region; }
  static const uint32_t* list_for(const void* block) {
    auto address = reinterpret_cast<uint64_t>(block);
    const uint32_t* lists = __atomic_load_n(&region_of(address), __ATOMIC_RELAXED);
    return lists ? &lists[list_of(address)] : nullptr;
  }

  /// Blocks that were allocated together have rows side by side, and tend to be freed together.
  void expect_removals_near(uint32_t row) const {
    if (row < 2 || row + 2 >= rows_.size())
      return;
#pragma GCC unroll 4
    for (int step : {-2, -1, 1, 2})
      prefetch(reinterpret_cast<const void*>(uint64_t{rows_[row + step].address}));
  }

  __attribute__((noinline)) bool make_room(uint32_t*& lists) {
    if (!lists)
      lists = static_cast<uint32_t*>(map_own(lists_in_region * sizeof(uint32_t)));
    while (unused_ == 0 && rows_.size() < UINT32_MAX && rows_.push_back({}))
      unused_ = rows_.size() - 1;  // row 0 ends a list, so the first time takes two
    return lists && unused_ != 0;
  }

  OwnVector<Block> rows_;
  uint32_t unused_ = 0;
};

}  // namespace strata::heap
