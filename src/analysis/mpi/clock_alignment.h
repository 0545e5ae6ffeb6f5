// Corrects the clocks of a job's hosts against one another, from the job's own communication.
#pragma once

#include "model/profile.h"

namespace strata {

/// No message arrives before it is sent, and nobody leaves a barrier before all have entered it. So
/// traffic in both directions pins the difference of two clocks to within its latency. The profile
/// must have been lined up by the hosts' calendars; it gains a note if the result is uncertain.
void align_clocks(Profile& profile);

}  // namespace strata
