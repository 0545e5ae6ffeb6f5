#include "cli/summary.h"

#include "analysis/selection.h"
#include "analysis/units.h"
#include "cli/command.h"

namespace strata {

void print_summary(const Profile& profile, const std::string& path) {
  const Metric& metric = select(profile)->metric;
  tell(fmt::format("{} {} saved in {}", metric.name, format_cost(metric.total(), metric.unit), path));
}

}  // namespace strata
