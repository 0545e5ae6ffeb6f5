// Tells the translator which functions `--toggle-collect` names.
#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "collect/count/slot_reader.h"

namespace strata::counting {

class Toggles {
 public:
  explicit Toggles(const std::vector<std::string>& patterns);

  /// Gives the translator the patterns, for Python's names.
  Result<> publish(shared::Patterns& python) const;

  /// Answers questions for that long.
  void serve(shared::Question& question, SlotReader& slots, CodeNamer& namer,
             std::chrono::milliseconds time);

  /// Notes the patterns that matched nothing, or more than was probably meant.
  void add_notes(const shared::Patterns& python, ProfileBuilder& builder) const;

 private:
  struct Pattern {
    std::string given;
    std::string escaped;
    bool matched = false;
  };

  bool matches(const std::vector<NamedFrame>& frames);

  std::vector<Pattern> patterns_;
};

}  // namespace strata::counting
