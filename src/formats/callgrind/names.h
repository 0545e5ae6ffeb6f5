// The names of a callgrind file's modules, files and functions, which it spells out only once.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <optional>
#include <string_view>
#include <tuple>
#include <vector>

#include "model/builder.h"

namespace strata::formats {

class CallgrindNames {
 public:
  /// A function's name alone; 0 is the empty one.
  using NameId = uint32_t;

  explicit CallgrindNames(ProfileBuilder& builder) : builder_(builder) {}

  // Each takes `name`, `(7) name`, which also defines 7, or `(7)`.
  ModuleId module(std::string_view text);
  FileId file(std::string_view text);
  /// Valgrind itself appends more to a name than its imitators do.
  NameId name(std::string_view text, bool from_valgrind);

  FunctionId function(NameId name, ModuleId module, FileId file);

 private:
  template <class Value>
  struct Aliases {
    template <class Make>
    Value resolve(std::string_view text, Make make);

    std::vector<std::optional<Value>> small;
    absl::flat_hash_map<uint64_t, std::optional<Value>> large;
  };

  struct Name {
    std::string_view text;
    // Most names are of one function, which then needs no look-up.
    FunctionId first{};
    ModuleId module{};
    FileId file{};
  };

  ProfileBuilder& builder_;
  Aliases<ModuleId> modules_;
  Aliases<FileId> files_;
  Aliases<NameId> aliases_;
  std::vector<Name> names_{1};
  absl::flat_hash_map<std::string_view, NameId> ids_;
  absl::flat_hash_map<std::tuple<NameId, ModuleId, FileId>, FunctionId> namesakes_;
};

}  // namespace strata::formats
