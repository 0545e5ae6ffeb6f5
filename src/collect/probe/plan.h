// What `strata probe` is asked to watch.
#pragma once

#include <string>
#include <vector>

#include "base/error.h"
#include "wire/bpf_probes.h"

namespace strata {

struct ProbePlan {
  // Each may have wildcards.
  std::vector<std::string> functions;  ///< `FUNCTION` or `LIBRARY:FUNCTION`
  std::vector<std::string> markers;    ///< `PROVIDER:NAME`
  std::vector<std::string> system_calls;

  int64_t argument_count = 3;
  std::vector<std::string> text_arguments;  ///< such as `arg1`
  std::string filter;                       ///< such as `arg0 == 3 && time > 2ms`
};

/// Fails, naming the part at fault, for a filter or an argument that it does not understand.
Result<bpf_probe_settings> settings_for(const ProbePlan& plan);

/// The two parts of `LIBRARY:FUNCTION`; the first is empty if the pattern has none.
std::pair<std::string, std::string> split_library(const std::string& pattern);

/// `arg0` to `arg5`, `ret` or `time`.
std::string field_name(uint32_t field);

}  // namespace strata
