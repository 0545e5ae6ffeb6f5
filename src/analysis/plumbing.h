// Sorts functions by how a folded report treats them.
#pragma once

#include <cstdint>

#include "model/profile.h"

namespace strata {

enum class Role : uint8_t {
  native,     ///< always shown
  nameless,   ///< unnamed code of an extension module: part of the built-in that it serves
  python,     ///< replaces the interpreter's frames that led to it
  builtin,    ///< the same, and stands for all that the interpreter does below it
  plumbing,   ///< the evaluator, its call and import machinery and its unnamed code: never shown
  service,    ///< other work of the interpreter, such as `PyNumber_Multiply`: shown where it begins
  collector,  ///< the garbage collector, which is shown whatever set it off
};

/// Without Python frames the interpreter is just a program, and all its functions are `native`.
Table<FunctionId, Role> roles(const Profile& profile);

}  // namespace strata
