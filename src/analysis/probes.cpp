#include "analysis/probes.h"

namespace strata {

bool has_probes(const Profile& profile) {
  return find_metric(profile, calls_metric) && find_metric(profile, "latency");
}

bool is_probed(const Profile& profile, const Metric& metric) {
  return has_probes(profile) && (metric.name == calls_metric || metric.name == "latency");
}

}  // namespace strata
