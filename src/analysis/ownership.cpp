#include "analysis/ownership.h"

#include <algorithm>
#include <initializer_list>

#include "base/file.h"

namespace strata {
namespace {

using Words = std::initializer_list<std::string_view>;

bool starts_with_any(std::string_view text, Words prefixes) {
  return std::ranges::any_of(prefixes, [&](auto prefix) { return text.starts_with(prefix); });
}

bool contains_any(std::string_view text, Words parts) {
  return std::ranges::any_of(parts, [&](auto part) { return text.find(part) != text.npos; });
}

bool is_library_module(std::string_view path) {
  return is_library_path(path) || is_c_library(path) ||
         starts_with_any(base_name(path),
                         {"libstdc++", "libc++", "libgcc_s", "libgomp", "libomp",
                          "libgfortran", "libopenblas", "libmkl", "libmpi", "libstrata"});
}

bool is_library_name(std::string_view name) {
  // Fortran's module procedures also begin with two underscores.
  bool reserved = name.starts_with("__") && name.find("_MOD_") == name.npos;
  return reserved || name == "_start" || name == "(below main)" || name.ends_with("@plt") ||
         starts_with_any(name, {"std::", "core::", "alloc::", "runtime.", "pybind11::", "_dl_"});
}

}  // namespace

bool is_library_path(std::string_view path) {
  return starts_with_any(path, {"/usr/include/", "/usr/lib", "/usr/bin/", "/usr/sbin/",
                                "/usr/share/", "/usr/local/include/", "/usr/local/lib",
                                "/usr/local/go/", "/lib/", "/lib64/", "/bin/", "/sbin/",
                                "/nix/store/", "/rustc/", "<frozen ", "[vdso]", "[kernel"}) ||
         contains_any(path, {"/site-packages/", "/dist-packages/", "/lib/python2.", "/lib/python3",
                             "/lib64/python3", "/include/c++/", "/include/python3", "/lib/gcc/",
                             "/lib/clang/", "/sysdeps/", "/.cargo/registry/", "/go/pkg/mod/",
                             "/node_modules/", "/third_party/"});
}

bool is_c_library(std::string_view path) {
  return starts_with_any(base_name(path), {"libc.so", "libc-2", "libm.so", "libm-2", "ld-linux",
                                           "ld-2", "libpthread", "[vdso]"});
}

bool is_interpreter_code(const Profile& profile, const Function& function) {
  const Module& module = profile.modules[function.module];
  if (!module.interpreter || function.language != Language::native)
    return false;
  // A program that embeds a static CPython has code of its own in the same module.
  return starts_with_any(base_name(module.path), {"python", "libpython"}) ||
         function.kind == FunctionKind::unnamed || starts_with_any(function.name, {"Py", "_Py"}) ||
         contains_any(profile.files[function.file].path,
                      {"Objects/", "Python/", "Include/", "Modules/"});
}

Table<FunctionId, bool> own_functions(const Profile& profile) {
  Table<FileId, bool> library_file(profile.files.size());
  for (FileId id : profile.files.ids())
    library_file[id] = is_library_path(profile.files[id].path);
  Table<ModuleId, bool> library_module(profile.modules.size());
  for (ModuleId id : profile.modules.ids())
    library_module[id] = is_library_module(profile.modules[id].path);

  Table<FunctionId, bool> own(profile.functions.size());
  for (FunctionId id : profile.functions.ids()) {
    const Function& function = profile.functions[id];
    if (function.kind != FunctionKind::named || library_file[function.file])
      continue;
    own[id] = function.language == Language::python ||
              (function.language == Language::native && !library_module[function.module] &&
               !is_library_name(function.name) && !is_interpreter_code(profile, function));
  }
  return own;
}

}  // namespace strata
