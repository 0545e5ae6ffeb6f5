// The ring delivers whole records in order, whatever becomes of their writers.
#include "wire/ring.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <cstring>
#include <deque>

namespace strata {
namespace {

using Data = std::vector<uint8_t>;
using Bytes = std::span<const uint8_t>;

struct SmallRing {
  alignas(64) std::array<std::byte, sizeof(wire::RingHeader) + 1024> memory{};
  wire::Ring ring{memory.data(), memory.size()};
};

RC_GTEST_PROP(Ring, DeliversWhatItAcceptedInOrder, (const Data& sizes)) {
  SmallRing small;
  std::deque<Data> expected;
  auto consume = [&] {
    RC_ASSERT(small.ring.consume(false, [&](uint32_t, Bytes payload) {
      RC_ASSERT(Data(payload.begin(), payload.end()) == expected.front());
      expected.pop_front();
    }));
    RC_ASSERT(expected.empty());
  };
  for (uint8_t size : sizes) {
    uint8_t* payload = small.ring.reserve(size);
    if (!payload) {
      RC_ASSERT(!expected.empty());
      consume();
      continue;
    }
    std::memset(payload, size, size);
    wire::Ring::commit(payload, 1);
    expected.emplace_back(size, size);
  }
  consume();
}

TEST(Ring, ARecordThatADeadWriterLeftOpenIsPassedOver) {
  SmallRing small;
  small.ring.reserve(8);
  wire::Ring::commit(small.ring.reserve(8), 1);
  int seen = 0;
  small.ring.consume(false, [&](uint32_t, Bytes) { ++seen; });
  EXPECT_EQ(seen, 0);
  small.ring.consume(true, [&](uint32_t, Bytes) { ++seen; });
  EXPECT_EQ(seen, 1);
}

}  // namespace
}  // namespace strata
