// The signal handler that turns a timer's or a perf event's signal into a sample.
#pragma once

namespace strata::agent {

/// Does nothing if it is installed already. A handler that it replaces still gets its own signals.
void install_handler();

/// Discards the signals that are pending, and all that come until the handler is installed again.
void ignore_samples();

}  // namespace strata::agent
