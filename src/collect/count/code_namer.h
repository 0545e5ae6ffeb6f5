// Gives the addresses that ran their locations in the profile, named at once.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "model/builder.h"
#include "symbols/symbolizer.h"

namespace strata::counting {

class CodeNamer {
 public:
  explicit CodeNamer(ProfileBuilder& builder) : builder_(builder) {}

  ProfileBuilder& builder() { return builder_; }

  ModuleId module(std::string_view path, std::string_view build_id);
  /// Fills in `locations`, one for each of the adjacent instructions at `addresses`.
  void locate(ModuleId module, std::span<const uint64_t> addresses, LocationId* locations);

  /// The function whose machine code holds `location`.
  FunctionId function_of(LocationId location) const;

  /// Names generated code, which a runtime may not describe until it exits.
  void finish();

 private:
  void name(LocationId location);

  ProfileBuilder& builder_;
  Symbolizer symbolizer_;
  std::vector<LocationId> generated_;
};

}  // namespace strata::counting
