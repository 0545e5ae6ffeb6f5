// The live blocks, by address.
//
// Each 32 bytes of the address space has a list of the blocks that start there. Unlike a hash
// table, that needs no rehashing and is as local in the caches as the program's own heap.
#pragma once

#include <array>
#include <cstdint>

#include "heap_host.h"
#include "inject/heap/block.h"
#include "inject/heap/own_memory.h"

namespace strata::heap {

class BlockTable {
 public:
  /// The first row of the blocks that start near an address, or 0.
  using List = uint32_t;

  // These four need no lock. An answer is never false or null for a block that the caller owns.

  static bool has_neighbours(const void* block) {
    return __atomic_load_n(&neighbours(reinterpret_cast<uint64_t>(block)), __ATOMIC_RELAXED) != 0;
  }

  static List* list_for(uint64_t address) {
    List* lists = __atomic_load_n(&region_of(address), __ATOMIC_RELAXED);
    return lists ? &lists[list_of(address)] : nullptr;
  }

  static bool is_empty(const List* list) {
    return !list || __atomic_load_n(list, __ATOMIC_RELAXED) == 0;
  }

  static bool may_hold(const void* block) {
    return has_neighbours(block) && !is_empty(list_for(reinterpret_cast<uint64_t>(block)));
  }

  /// Call it before the first block. With few blocks, `may_hold` need seldom look at the lists.
  static void expect_few(bool few) {
    filter_mask = few ? filter.size() - 1 : 0;
    filter[0] = few ? 0 : crowded;
  }

  /// The block's row, or 0 if there is no memory for it. `list` is from `list_for`.
  __attribute__((always_inline)) uint32_t add(List* list, const Block& block) {
    if (!list || unused_ == 0) [[unlikely]] {
      list = make_room(block.address());
      if (!list)
        return 0;
    }
    uint32_t row = unused_;
    Block& fresh = rows_[row];
    unused_ = fresh.next_;
    __builtin_prefetch(&rows_[unused_], 1);
    fresh = block;
    fresh.next_ = *list;
    count_neighbour(block.address(), 1);
    __atomic_store_n(list, row, __ATOMIC_RELAXED);
    return row;
  }

  /// Starts to fetch the row of a block that is about to be removed.
  void prefetch_row(uint64_t address) const {
    if (const List* list = list_for(address))
      __builtin_prefetch(&rows_[*list], 1);
  }

  bool holds(const List* list, uint64_t address) const {
    uint32_t row = list ? *list : 0;
    while (row != 0 && rows_[row].address() != address)
      row = rows_[row].next_;
    return row != 0;
  }

  /// Takes out the block at `address`, if there is one, and shows it to `visit` on the way.
  template <class Visit>
  void remove(List* list, uint64_t address, Visit visit) {
    for (uint32_t* link = list; link && *link != 0; link = &rows_[*link].next_) {
      uint32_t row = *link;
      Block& block = rows_[row];
      expect_removals_near(row);
      if (block.address() != address) [[unlikely]]
        continue;
      visit(block);
      __atomic_store_n(link, block.next_, __ATOMIC_RELAXED);
      count_neighbour(address, -1);
      block.address_thread_chain_ = 0;
      block.next_ = unused_;
      unused_ = row;
      return;
    }
  }

  const OwnVector<Block>& rows() const { return rows_; }

  /// For a table that fork copied halfway through a change.
  void abandon() {
    for (List*& lists : regions) {
      if (lists)
        lists = nullptr;
    }
    *this = {};
  }

 private:
  static constexpr unsigned region_bits = 27;
  static constexpr unsigned list_bits = 5;
  static constexpr size_t lists_in_region = size_t{1} << (region_bits - list_bits);
  static inline constinit std::array<List*, size_t{1} << (47 - region_bits)> regions{};

  /// Counts of the blocks whose addresses agree in some bits, small enough to stay in the cache.
  static inline constinit std::array<uint8_t, 1 << 13> filter{};
  static inline constinit size_t filter_mask = 0;
  static constexpr uint8_t crowded = 255;  // and stays so

  static uint8_t& neighbours(uint64_t address) {
    return filter[(address >> 4 ^ address >> 17) & filter_mask];
  }
  static void count_neighbour(uint64_t address, int change) {
    if (filter_mask == 0) [[likely]]
      return;
    if (uint8_t& count = neighbours(address); count != crowded)
      __atomic_store_n(&count, count + change, __ATOMIC_RELAXED);
  }

  static List*& region_of(uint64_t address) {
    return regions[(address >> region_bits) % regions.size()];
  }
  static size_t list_of(uint64_t address) { return (address >> list_bits) % lists_in_region; }

  /// Blocks that were allocated together have rows side by side, and tend to be freed together.
  void expect_removals_near(uint32_t row) const {
    if (row < 2 || row + 2 >= rows_.size())
      return;
#pragma GCC unroll 4
    for (int step : {-2, -1, 1, 2}) {
      if (uint64_t address = rows_[row + step].address()) {
        __builtin_prefetch(list_for(address), 1);
        expect_free(address);
      }
    }
  }

  /// Returns the address's list, or null if there is no memory.
  __attribute__((noinline)) List* make_room(uint64_t address) {
    if (List*& lists = region_of(address); !lists)
      lists = static_cast<List*>(map_own(lists_in_region * sizeof(List)));
    while (unused_ == 0 && rows_.size() < UINT32_MAX && rows_.push_back({}))
      unused_ = rows_.size() - 1;  // row 0 ends a list, so the first time takes two
    return unused_ != 0 ? list_for(address) : nullptr;
  }

  OwnVector<Block> rows_;
  uint32_t unused_ = 0;
};

}  // namespace strata::heap
