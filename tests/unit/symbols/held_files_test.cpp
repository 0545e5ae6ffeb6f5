// A binary that a collector holds open stands in for its path only while it is the same build.
#include "symbols/held_files.h"

#include <gtest/gtest.h>

#include "symbols/module_symbols.h"

namespace strata {
namespace {

bool opens_when_held(const Module& module) {
  hold_file(module, open_file("/proc/self/exe").value());
  return ModuleSymbols::open(module).has_value();
}

TEST(HeldFiles, AnotherBuildGivesNoNames) {
  EXPECT_TRUE(opens_when_held({"/gone", ElfFile::open("/proc/self/exe")->build_id()}));
  EXPECT_FALSE(opens_when_held({"/gone", "0123456789abcdef"}));
}

}  // namespace
}  // namespace strata
