// Heap faults, each with the stacks of the access, the allocation and the free.
#pragma once

#include "views/text/text_view.h"

namespace strata {

/// At most so many faults, and frames of each stack. Empty if there are no faults.
std::string faults_section(const TextView& view, size_t most_faults, size_t most_frames);

}  // namespace strata
