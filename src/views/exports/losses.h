// What several export formats cannot hold, and how the user is told.
#pragma once

#include <cstdint>
#include <vector>

#include "views/exports/exporters.h"

namespace strata {

/// For a format that holds one metric.
void lose_other_metrics(const Selection& selection, ExportOutput& output);
/// For a format without threads, or without a time line. Each is silent if the profile has none.
void lose_threads(const Profile& profile, ExportOutput& output);
void lose_times(const Profile& profile, ExportOutput& output);

/// For a format of whole stacks, when they had to be made from arcs.
void lose_true_stacks(ExportOutput& output);

/// For a format of whole numbers: rounds a series of costs so that their sum stays right.
class Rounder {
 public:
  int64_t operator()(Cost cost);
  bool changed_any() const { return changed_; }

 private:
  Cost carry_ = 0;
  bool changed_ = false;
};

/// Says nothing if every cost was whole.
void lose_fractions(const std::vector<Rounder>& rounders, ExportOutput& output);

}  // namespace strata
