// Reads the attributes of debugging information entries.
#pragma once

#include <dwarf.h>
#include <elfutils/libdw.h>

#include <optional>
#include <string_view>

#include "binary/address_range.h"

namespace strata::dwarf {

// An entry inherits the attributes of its abstract origin and its declaration.

inline std::string_view text_of(Dwarf_Die die, unsigned name) {
  Dwarf_Attribute attribute;
  const char* text = dwarf_formstring(dwarf_attr_integrate(&die, name, &attribute));
  return text ? text : "";
}

/// 0 if it is absent.
inline uint64_t number_of(Dwarf_Die die, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word number = 0;
  dwarf_formudata(dwarf_attr_integrate(&die, name, &attribute), &number);
  return number;
}

inline bool has_flag(Dwarf_Die die, unsigned name) {
  Dwarf_Attribute attribute;
  bool flag = false;
  dwarf_formflag(dwarf_attr_integrate(&die, name, &attribute), &flag);
  return flag;
}

inline std::optional<Dwarf_Die> type_of(Dwarf_Die die) {
  Dwarf_Attribute attribute;
  if (!dwarf_formref_die(dwarf_attr_integrate(&die, DW_AT_type, &attribute), &die))
    return std::nullopt;
  return die;
}

/// The end of the chain of `reference` attributes from `die`, which a damaged file makes endless.
inline Dwarf_Die follow(Dwarf_Die die, unsigned reference) {
  Dwarf_Attribute attribute;
  Dwarf_Die next;
  for (int step = 0; step < 8 && dwarf_formref_die(dwarf_attr(&die, reference, &attribute), &next);
       ++step)
    die = next;
  return die;
}

template <class Visit>
void for_each_child(Dwarf_Die parent, Visit visit) {
  Dwarf_Die child;
  for (int end = dwarf_child(&parent, &child); !end; end = dwarf_siblingof(&child, &child))
    visit(child);
}

/// Leaves out the ranges of functions that the linker discarded, which it moves to address 0.
template <class Visit>
void for_each_range(Dwarf_Die die, AddressRange code, Visit visit) {
  Dwarf_Addr base = 0;
  AddressRange range;
  for (ptrdiff_t at = 0; (at = dwarf_ranges(&die, at, &base, &range.start, &range.end)) > 0;) {
    if (range.start < range.end && code.contains(range.start))
      visit(range);
  }
}

}  // namespace strata::dwarf
