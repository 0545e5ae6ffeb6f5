#include "binary/demangle.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>

#include "binary/outlined.h"

// Without this, libiberty declares a basename that clashes with glibc's.
#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

namespace strata {
namespace {

// These are followed by a number. `._omp_fn` is not among them, because the runtime calls a
// parallel region as a function of its own.
constexpr auto numbered_pieces = std::to_array<std::string_view>(
    {"part", "isra", "constprop", "lto_priv", "clone", "llvm", "__uniq", "__part", "specialized"});
constexpr auto plain_pieces =
    std::to_array<std::string_view>({"cold", "localalias", "argelim", "argprom"});

bool is_number(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
}

bool is_piece(std::string_view word, bool numbered) {
  return std::ranges::count(plain_pieces, word) ||
         (numbered && std::ranges::count(numbered_pieces, word));
}

/// `module::procedure` for gfortran's, Intel's and flang's module procedures.
std::string fortran_name(std::string_view symbol) {
  auto split = [&](size_t skip, std::string_view mark, size_t drop) {
    std::string_view rest = symbol.substr(skip, symbol.size() - skip - drop);
    size_t at = rest.find(mark);
    if (at == std::string_view::npos)
      return std::string(symbol);
    return std::string(rest.substr(0, at)).append("::").append(rest.substr(at + mark.size()));
  };
  if (symbol.starts_with("__"))
    return split(2, "_MOD_", 0);
  if (symbol.starts_with("_QM"))
    return split(3, "P", 0);
  if (symbol.ends_with('_'))
    return split(0, "_mp_", 1);
  return std::string(symbol);
}

}  // namespace

std::string_view whole_function_symbol(std::string_view symbol) {
  symbol = symbol.substr(0, symbol.find('@', 1));
  // Go's names have dots of their own, as in `runtime.clone` and `main.run.func1.2`.
  bool numbered = false;
  for (std::string_view rest = symbol;;) {
    size_t dot = rest.rfind('.');
    if (dot == std::string_view::npos || dot == 0)
      return rest;  // with only numbers left it is a nested function, such as `inner.0`
    std::string_view word = rest.substr(dot + 1);
    rest = rest.substr(0, dot);
    if (is_piece(word, numbered))
      symbol = rest;
    else if (!is_number(word))
      return symbol;
    numbered = is_number(word);
  }
}

std::string function_name(std::string_view symbol) {
  std::string whole(whole_function_symbol(symbol));
  if (std::optional<OutlinedSymbol> outlined = as_outlined(whole)) {
    std::string name = outlined->parent.empty() ? "" : function_name(outlined->parent) + ' ';
    name += outlined->number.empty() ? "[OpenMP region" : "[OpenMP region ";
    return name.append(outlined->number) + ']';
  }
  if (whole.starts_with("_Z") || whole.starts_with("_R") || whole.starts_with("_D")) {
    int style = whole[1] == 'D' ? DMGL_DLANG : DMGL_AUTO;
    std::unique_ptr<char, decltype(&std::free)> name(
        cplus_demangle(whole.c_str(), DMGL_PARAMS | DMGL_ANSI | style), std::free);
    if (name)
      return name.get();
  }
  return fortran_name(whole);
}

}  // namespace strata
