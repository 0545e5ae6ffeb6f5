// Tries what this machine lets this user measure, and says how to get the rest.
#pragma once

#include <string>
#include <vector>

namespace strata {

struct Diagnosis {
  enum class Verdict { works, limited, missing };
  std::string subject;
  Verdict verdict = Verdict::works;
  std::string detail;  ///< how it works, or why it does not
  std::string remedy;
};

/// Forks, so call it before starting any thread. It looks into no process but its own.
std::vector<Diagnosis> diagnose();

}  // namespace strata
