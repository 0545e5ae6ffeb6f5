// Gives dense numbers to those rows of a table that the page needs, so that it carries no others.
#pragma once

#include <cstdint>
#include <vector>

#include "model/profile.h"

namespace strata::page {

/// The blank row keeps the number 0.
template <class Id>
class Numbering {
 public:
  explicit Numbering(size_t rows) : numbers_(rows, 0) {}

  /// The row's number, which it gets now if it has none.
  uint32_t take(Id id) {
    if (id != Id{} && !numbers_[id]) {
      numbers_[id] = taken_.size();
      taken_.push_back(id);
    }
    return numbers_[id];
  }
  /// 0 for a row that was not taken.
  uint32_t find(Id id) const { return numbers_[id]; }
  /// In order of their numbers, the blank row first.
  const std::vector<Id>& taken() const { return taken_; }

 private:
  Table<Id, uint32_t> numbers_;
  std::vector<Id> taken_{Id{}};
};

struct Numberings {
  explicit Numberings(const Profile& profile)
      : functions(profile.functions.size()),
        files(profile.files.size()),
        locations(profile.locations.size()) {}

  Numbering<FunctionId> functions;
  Numbering<FileId> files;
  /// Only those within listed functions.
  Numbering<LocationId> locations;
};

}  // namespace strata::page
