// What several export formats cannot hold, and how the user is told.
#pragma once

#include <cstdint>

#include "views/exports/exporters.h"

namespace strata {

/// For a format that holds one metric.
void lose_other_metrics(const Selection& selection, ExportOutput& output);
/// For a format that has neither threads nor a time line. Says nothing if the profile has neither.
void lose_threads(const Profile& profile, ExportOutput& output);
void lose_times(const Profile& profile, ExportOutput& output);

/// For a format of whole numbers: rounds a series of costs so that their sum stays right.
class Rounder {
 public:
  int64_t operator()(Cost cost);
  bool changed_any() const { return changed_; }

 private:
  Cost carry_ = 0;
  bool changed_ = false;
};

}  // namespace strata
