// The columns of event counts that callgrind_annotate puts at the start of each line.
#pragma once

#include <string>
#include <vector>

#include "views/familiar/event_counts.h"

namespace strata {

/// The metric's name, or among callgrind's other events, callgrind's name for it.
std::string event_heading(const Profile& profile, const Metric& metric);

class EventColumns {
 public:
  /// `shown` holds positions in the profile's metrics.
  EventColumns(const Profile& profile, std::vector<size_t> shown, bool percentages);

  /// Widens the columns to hold `counts`.
  void fit(const Counts& counts);

  std::string headings() const;
  std::string cells(const Counts& counts) const;

  const Counts& totals() const { return totals_; }

 private:
  std::string cell(const Counts& counts, size_t metric) const;

  std::vector<std::string> names_;
  std::vector<size_t> shown_;
  bool percentages_;
  Counts totals_;
  std::vector<size_t> widths_;
};

/// The line of dashes between sections.
std::string section_rule();

}  // namespace strata
