// The machine instructions of a profile's functions, with their lines and jump counts.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "model/profile.h"
#include "views/source/source_files.h"

namespace strata {

/// The frame whose line bears the cost of `location` in `function`, or null if it is elsewhere.
/// Code that was inlined into the function is thus charged to the line that calls it.
const SourceFrame* frame_in(const Location& location, FunctionId function);

/// The C function of a built-in, if the profile names it; else `function` itself.
FunctionId c_function_of(const Profile& profile, FunctionId function);

struct ListedInstruction {
  uint64_t address = 0;
  uint32_t size = 0;
  std::string text;         ///< such as `jne 0x11a0`
  uint64_t target = 0;      ///< of a direct jump or call
  std::string target_name;  ///< the function at `target`, unless it is this one
  std::string file;         ///< by the rule of `frame_in`
  uint32_t line = 0;
  /// The profile's locations within this instruction. The costs of their rows are its costs.
  std::vector<LocationId> locations;
  std::vector<Jump> jumps;  ///< from here, one for each target, summed over threads
};

/// Such as `call 0x11a0 <solve>`.
std::string text_with_target(const ListedInstruction& instruction);

/// Such as `taken 900 of 1,000`; empty if no jump from it was counted.
std::string jump_text(const Profile& profile, const ListedInstruction& instruction);

struct FunctionCode {
  /// In order of address. They cover each piece and copy of the function that has a location.
  std::vector<ListedInstruction> instructions;
  std::string warning;  ///< why there are none, or why they may be wrong
};

enum class Syntax { att, intel };

/// Indexes the profile once and keeps binaries open, so it is cheap to ask for many functions.
class CodeLister {
 public:
  CodeLister(const Profile& profile, SourceOptions options, Syntax syntax = Syntax::att);
  ~CodeLister();

  /// Empty, without a warning, for a function that has no addresses, as in Python.
  FunctionCode code(FunctionId function);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace strata
