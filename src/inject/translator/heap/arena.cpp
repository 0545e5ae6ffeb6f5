#include "inject/translator/heap/arena.h"

#include <sys/mman.h>

#include <algorithm>
#include <bit>

#include "inject/translator/heap/bounds.h"

namespace strata::translator::heap_tool {
namespace {

constexpr unsigned class_count = 128;
constexpr unsigned region_bits = 37;
constexpr uint64_t region_size = uint64_t{1} << region_bits;
static_assert(class_count * region_size == arena.end - arena.start);

/// The least that lies between two blocks while accesses are checked.
constexpr uint64_t gap = 64;
/// So much is mapped before a region's first block and after its last, for stray accesses.
constexpr uint64_t margin = 64 << 10;
/// Chunks of this size or more give their pages back when they are freed.
constexpr uint64_t huge = 4 << 20;

/// Eight classes up to 128 bytes, and then four for each doubling.
unsigned class_of(uint64_t size) {
  if (size <= 128)
    return (size - (size != 0)) / granule;
  unsigned bits = std::bit_width(size - 1);
  return (bits - 7) * 4 + ((size - 1) >> (bits - 3));
}

constexpr uint64_t stride_of(unsigned number) {
  return number < 8 ? (number + 1) * granule : uint64_t{5 + number % 4} << (number / 4 + 3);
}

struct Region {
  uint64_t stride;
  Chunk* chunks;
  uint64_t used;  ///< the last chunk that has held a block; the first never does
  uint64_t mapped_end;
  Chunk* unused;
};

std::array<Region, class_count> regions;

Region& region_at(uint64_t address) { return regions[(address - arena.start) >> region_bits]; }

/// Freed chunks wait here, oldest first.
struct Quarantine {
  uint64_t budget;
  uint64_t bytes = 0;
  Chunk* first = nullptr;
  Chunk* last = nullptr;
};

// Apart, so that one large block does not push out all the small ones.
constinit Quarantine small_blocks{24 << 20};
constinit Quarantine large_blocks{64 << 20};

void make_available(Chunk& chunk) {
  chunk.next = std::exchange(region_at(chunk.start).unused, &chunk);
}

void detain(Chunk& chunk) {
  Quarantine& queue = chunk.size < (1 << 20) ? small_blocks : large_blocks;
  auto weight = [](const Chunk& each) { return std::max<uint64_t>(each.size, granule); };
  chunk.next = nullptr;
  (queue.last ? queue.last->next : queue.first) = &chunk;
  queue.last = &chunk;
  for (queue.bytes += weight(chunk); queue.bytes > queue.budget && queue.first != &chunk;) {
    Chunk& oldest = *std::exchange(queue.first, queue.first->next);
    __builtin_prefetch(queue.first);
    queue.bytes -= weight(oldest);
    make_available(oldest);
  }
}

/// The pages are mapped as any allocator's are, so the kernel refuses what it would refuse that.
Chunk* carve(Region& region) {
  uint64_t base = arena.start + (&region - regions.data()) * region_size;
  uint64_t start = base + (region.used + 1) * region.stride;
  uint64_t end = start + region.stride + margin;
  if (end > region.mapped_end) {
    Range more{std::max({region.mapped_end, base, page_down(start - margin)}),
               page_up(end + 3 * margin)};
    if (more.end > base + region_size ||
        failed(sys(SYS_mmap, more.start, more.end - more.start, PROT_READ | PROT_WRITE,
                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0)))
      return nullptr;
    region.mapped_end = more.end;
    if (checks_accesses) {
      forbid({more.start, std::max(more.start, start)});
      forbid({std::max(more.start, start + region.stride), more.end});
    }
  }
  Chunk& chunk = region.chunks[++region.used];
  chunk.start = start;
  return &chunk;
}

}  // namespace

void create_arena() {
  for (unsigned number = 0; number < class_count; ++number)
    regions[number].stride = stride_of(number);
  uint64_t count = 0;
  for (const Region& region : regions)
    count += region_size / region.stride + 1;
  auto* chunks = reserve_array<Chunk>(count);
  for (Region& region : regions)
    region.chunks = std::exchange(chunks, chunks + region_size / region.stride + 1);
}

Chunk* take_chunk(uint64_t size, uint64_t alignment, bool zeroed) {
  if (size > region_size / 2 || alignment > region_size / 2)
    return nullptr;
  unsigned number = class_of(std::max(alignment, size + (checks_accesses ? gap : 0)));
  while (regions[number].stride & (alignment - 1))
    ++number;
  Region& region = regions[number];
  Chunk* chunk = region.unused;
  bool is_fresh = !chunk;
  if (chunk) {
    region.unused = chunk->next;
    __builtin_prefetch(region.unused);
  } else if (chunk = carve(region); !chunk) {
    return nullptr;
  }
  *chunk = {.start = chunk->start, .size = size, .is_live = true};
  // A fresh small chunk may have been written by an overflow of its neighbour.
  if (zeroed && region.stride < (is_fresh ? margin : huge))
    memset(pointer_to<void>(chunk->start), 0, size);
  if (checks_accesses && is_fresh)
    forbid({chunk->end() & -granule, chunk->start + region.stride});
  if (checks_accesses)
    permit({chunk->start, chunk->end()});
  return chunk;
}

void give_back(Chunk& chunk) {
  chunk.is_live = false;
  if (uint64_t stride = region_at(chunk.start).stride;
      stride >= huge && failed(sys(SYS_madvise, chunk.start, stride, MADV_DONTNEED)))
    memset(pointer_to<void>(chunk.start), 0, chunk.size);  // its pages are locked
  if (!checks_accesses)
    return make_available(chunk);
  forbid({chunk.start, chunk.end()});
  detain(chunk);
}

bool suits(const Chunk& chunk, uint64_t size) {
  return !checks_accesses && size <= region_size / 2 &&
         &regions[class_of(size)] == &region_at(chunk.start);
}

Chunk* chunk_at(uint64_t address) {
  if (!arena.contains(address))
    return nullptr;
  Region& region = region_at(address);
  uint64_t index = address % region_size / region.stride;
  return index - 1 < region.used ? &region.chunks[index] : nullptr;
}

const Chunk* chunk_near(uint64_t address) {
  if (!arena.contains(address))
    return nullptr;
  if (const Chunk* chunk = chunk_at(address); chunk && chunk->holds(address))
    return chunk;
  const Region& region = region_at(address);
  uint64_t index = address % region_size / region.stride;
  // A live block is likelier than a freed one, and an overflow than an underflow.
  auto distance = [&](const Chunk& chunk) {
    uint64_t bytes = address < chunk.start ? 3 * (chunk.start - address) : address - chunk.end();
    return bytes + (chunk.is_live ? 0 : 2 * gap);
  };
  const Chunk* best = nullptr;
  for (uint64_t other : {index, index + 1}) {
    const Chunk& chunk = region.chunks[std::max<uint64_t>(std::min(other, region.used), 1)];
    if (region.used != 0 && (!best || distance(chunk) < distance(*best)))
      best = &chunk;
  }
  return best;
}

}  // namespace strata::translator::heap_tool
