// Stops the agent for good before the program installs a seccomp filter that would punish it.
#pragma once

namespace strata::agent {

/// Once true, the agent makes no more system calls of its own.
bool is_halted();

}  // namespace strata::agent
