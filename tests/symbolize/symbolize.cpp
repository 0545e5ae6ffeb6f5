// Lets tests name any address: `symbolize MODULE [BUILD_ID]` answers each hexadecimal address on
// standard input with a line of frames, and `describe` with the module's facts.
#include <fmt/core.h>

#include <cstdio>
#include <iostream>

#include "symbols/symbolizer.h"

int main(int count, char** arguments) {
  using namespace strata;
  if (count < 2)
    return 2;
  Module module{arguments[1], count > 2 ? arguments[2] : ""};
  Symbolizer symbolizer;
  std::ios::sync_with_stdio(false);
  for (std::string request; std::getline(std::cin, request);) {
    if (request == "describe") {
      ModuleFacts facts = symbolizer.describe(module);
      fmt::print("{}\t{}\t{}", int(facts.naming), int(facts.interpreter), facts.debug_package);
    } else {
      for (const NamedFrame& frame : symbolizer.resolve(module, std::stoull(request, nullptr, 16)))
        fmt::print("{}\t{}\t{}\t{}\t{}\t{}\x1e", frame.function, frame.function_file,
                   frame.function_line, frame.file, frame.line, int(frame.kind));
    }
    fmt::print("\n");
    if (std::cin.rdbuf()->in_avail() <= 0)
      std::fflush(stdout);
  }
}
