#include "binary/debug_info.h"

#include <absl/container/node_hash_map.h>
#include <fmt/core.h>

#include "binary/demangle.h"
#include "binary/dwarf/session.h"
#include "binary/dwarf/spelling.h"
#include "binary/dwarf/unit.h"
#include "binary/outlined.h"

namespace strata {
namespace {

using dwarf::Position;
using dwarf::Unit;

AddressRange code_of(const ElfFile& file) {
  AddressRange code{UINT64_MAX, 0};
  for (const Segment& segment : file.segments()) {
    if (!segment.executable)
      continue;
    // Where the first segment is executable, it opens with the file's header.
    code.start = std::min(code.start, segment.address + (segment.offset == 0 ? 64 : 0));
    code.end = std::max(code.end, segment.address + segment.memory_size);
  }
  return code;
}

bool is_cpp(int language) {
  return language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_03 ||
         language == DW_LANG_C_plus_plus_11 || language == DW_LANG_C_plus_plus_14;
}

bool is_fortran(int language) {
  return language == DW_LANG_Fortran77 || language == DW_LANG_Fortran90 ||
         language == DW_LANG_Fortran95 || language == DW_LANG_Fortran03 ||
         language == DW_LANG_Fortran08;
}

bool is_mangled(std::string_view name) { return name.starts_with("_Z") || name.starts_with("_R"); }

std::string_view linkage_name(const Dwarf_Die& die) {
  std::string_view name = dwarf::text_of(die, DW_AT_linkage_name);
  return name.empty() ? dwarf::text_of(die, DW_AT_MIPS_linkage_name) : name;
}

std::optional<OutlinedSymbol> as_outlined(const Dwarf_Die& die) {
  std::string_view name = dwarf::text_of(die, DW_AT_name);
  return strata::as_outlined(name.empty() ? linkage_name(die) : name);
}

}  // namespace

struct DebugInfo::State {
  State(const ElfFile& binary, const ElfFile& debug_file, SymbolTable& symbols)
      : symbols(symbols), session(debug_file), units(session.get(), code_of(binary)) {}

  SymbolTable& symbols;
  dwarf::Session session;
  dwarf::Units units;
  absl::node_hash_map<const void*, SourceFunction> functions;  // by entry, or by symbol
  absl::flat_hash_map<std::string, Position> public_definitions;
  /// The name first given to each C++ function without a linkage name, and the unit that gave it.
  absl::flat_hash_map<std::pair<std::string, std::string_view>, std::pair<std::string, const Unit*>>
      private_names;

  Position position_in(Dwarf_Die die, unsigned file_name, unsigned line_name) {
    Dwarf_Attribute file;
    Dwarf_Word index = 0;
    if (dwarf_formudata(dwarf_attr_integrate(&die, file_name, &file), &index) != 0)
      return {};
    return {units.of(file.cu).file(index), uint32_t(dwarf::number_of(die, line_name))};
  }

  /// GCC gives the call operator of a lambda no position, but gives its class one.
  Position definition(const Dwarf_Die& origin) {
    Position position = position_in(origin, DW_AT_decl_file, DW_AT_decl_line);
    if (!position.file.empty())
      return position;
    Dwarf_Die declared = dwarf::follow(origin, DW_AT_specification);
    std::optional<Dwarf_Die> parent = units.of(declared.cu).parent_of(declared);
    return parent && dwarf_tag(&*parent) != DW_TAG_namespace
               ? position_in(*parent, DW_AT_decl_file, DW_AT_decl_line)
               : position;
  }

  /// A function of one unit has a symbol only if a copy stayed out of line, which may be so in one
  /// unit and not in the next.
  std::string private_cpp_name(Unit& unit, const Dwarf_Die& origin, const CodeSymbol* symbol,
                               std::string_view file) {
    std::string spelled = dwarf::qualified_name(units, origin);
    if (units.of(origin.cu).has_types())
      spelled += dwarf::parameter_list(units, origin);
    std::string name = symbol ? function_name(symbol->symbol.name) : spelled;
    const auto& [first_name, first_unit] =
        private_names.try_emplace(std::pair(spelled, file), name, &unit).first->second;
    return first_unit == &unit ? name : first_name;
  }

  std::string name(Unit& unit, const Dwarf_Die& origin, std::string_view file) {
    if (std::string_view linkage = linkage_name(origin); is_mangled(linkage))
      return function_name(linkage);
    const CodeSymbol* symbol = symbols.at(unit.entry_of(origin));
    std::string_view plain = dwarf::text_of(origin, DW_AT_name);
    // With link-time optimisation, only the unit of the origin tells the language.
    int language = units.of(origin.cu).language();
    language = language > 0 ? language : unit.language();
    if (is_mangled(plain))
      return function_name(plain);
    if (is_fortran(language) && !plain.empty())
      return dwarf::qualified_name(units, origin);
    bool has_cpp_symbol = symbol && is_mangled(symbol->symbol.name);
    if (is_cpp(language) && (symbol ? has_cpp_symbol : !dwarf::has_flag(origin, DW_AT_external)))
      return private_cpp_name(unit, origin, symbol, file);
    // A public symbol is what callers know: `malloc`, where the source says `__libc_malloc`.
    if (symbol &&
        (symbol->symbol.binding != Symbol::Binding::local || has_cpp_symbol || plain.empty() ||
         language == DW_LANG_Mips_Assembler) &&
        symbol->symbol.kind != Symbol::Kind::indirect)
      return function_name(symbol->symbol.name);
    return dwarf::qualified_name(units, origin);
  }

  /// GCC records none. Unoptimised, clang has a wrapper that follows the body, and only that has
  /// the directive's line.
  Position directive_of(Unit& unit, Dwarf_Die origin) {
    if (Dwarf_Die next; dwarf::text_of(origin, DW_AT_name).find("_debug__") != std::string::npos &&
                        dwarf_siblingof(&origin, &next) == 0 && as_outlined(next))
      origin = next;
    Position position = position_in(origin, DW_AT_decl_file, DW_AT_decl_line);
    return position.line != 0 ? position : unit.first_position(unit.entry_of(origin));
  }

  /// The function that calls the runtime on the directive's line. Of a template's instances, it is
  /// the one whose code comes last before the body's.
  std::string opener_name(Unit& unit, uint64_t body, Position directive, int depth = 0) {
    std::vector<uint64_t> addresses = unit.addresses_of(directive);
    std::ranges::sort(addresses, {}, [&](uint64_t address) { return body - address; });
    std::string outer_name;
    for (uint64_t address : addresses) {
      std::vector<Dwarf_Die> scopes = unit.scopes_at(address);
      if (scopes.empty())
        continue;
      Dwarf_Die origin = dwarf::follow(scopes.back(), DW_AT_abstract_origin);
      if (dwarf::text_of(origin, DW_AT_name).empty() && !as_outlined(origin))
        continue;  // one of clang's helpers
      if (!as_outlined(origin))
        return function_of(unit, origin, directive).name;
      Position outer = directive_of(unit, dwarf::follow(scopes.front(), DW_AT_abstract_origin));
      if (outer_name.empty() && outer.line < directive.line && depth < 8)
        outer_name = opener_name(unit, address, outer, depth + 1);
    }
    return outer_name;
  }

  SourceFunction outlined_function(Unit& unit, const Dwarf_Die& origin, std::string_view parent) {
    Position home = directive_of(unit, origin);
    std::string name;
    if (parent.empty() || is_fortran(unit.language()))
      name = opener_name(unit, unit.entry_of(origin), home);
    if (name.empty())
      name = function_name(parent);
    return {fmt::format("{}{}[OpenMP line {}]", name, name.empty() ? "" : " ", home.line),
            home.file, home.line};
  }

  /// `here` is where the frame is, which must do for a function that has no recorded position.
  const SourceFunction& function_of(Unit& unit, const Dwarf_Die& scope, Position here) {
    Dwarf_Die origin = dwarf::follow(scope, DW_AT_abstract_origin);
    if (auto known = functions.find(origin.addr); known != functions.end())
      return known->second;
    if (std::optional<OutlinedSymbol> outlined = as_outlined(origin)) {
      SourceFunction function = outlined_function(unit, origin, outlined->parent);
      return functions[origin.addr] = std::move(function);
    }
    Position home = definition(origin);
    if (uint64_t entry = unit.entry_of(origin); home.file.empty())
      home = entry ? unit.first_position(entry) : Position{here.file};
    std::string full_name = name(unit, origin, home.file);
    if (is_mangled(linkage_name(origin)) && dwarf::has_flag(origin, DW_AT_external))
      home = public_definitions.try_emplace(full_name, home).first->second;
    return functions[origin.addr] = {std::move(full_name), home.file, home.line};
  }

  /// For code that has lines but no entry: assembly, or split DWARF whose .dwo file is gone.
  const SourceFunction& function_of(const CodeSymbol& piece, Unit& unit) {
    const CodeSymbol& symbol = symbols.whole(piece);
    auto [entry, added] = functions.try_emplace(&symbol);
    if (added) {
      Unit* own = units.at(symbol.start);
      Position home = own ? own->first_position(symbol.start) : unit.first_position(piece.start);
      entry->second = {function_name(symbol.symbol.name), home.file, home.line};
    }
    return entry->second;
  }
};

DebugInfo::DebugInfo(const ElfFile& binary, const ElfFile& debug_file, SymbolTable& symbols)
    : state_(std::make_unique<State>(binary, debug_file, symbols)) {}

DebugInfo::~DebugInfo() = default;

std::vector<DebugFrame> DebugInfo::frames_at(uint64_t address) {
  Unit* unit = state_->units.at(address);
  if (!unit)
    return {};
  std::vector<Dwarf_Die> scopes = unit->scopes_at(address);
  Position innermost = unit->position(address);
  std::vector<DebugFrame> frames;
  if (const CodeSymbol* symbol = scopes.empty() ? state_->symbols.at(address) : nullptr)
    frames.push_back({&state_->function_of(*symbol, *unit), innermost.file, innermost.line});
  for (size_t i = 0; i < scopes.size(); ++i) {
    Position here = i + 1 < scopes.size()
                        ? state_->position_in(scopes[i + 1], DW_AT_call_file, DW_AT_call_line)
                        : innermost;
    // clang makes two functions of a body, and inlines one into the other.
    if (i > 0 && as_outlined(scopes[i]) && as_outlined(scopes[i - 1])) {
      frames.back() = {frames.back().function, here.file, here.line};
      continue;
    }
    const SourceFunction& function = state_->function_of(*unit, scopes[i], here);
    // GCC describes the split-off part of a function as a call to itself from its own first line.
    if (!frames.empty() && frames.back().function == &function &&
        (frames.back().line == function.line || frames.back().line == 0))
      frames.pop_back();
    frames.push_back({&function, here.file, here.line});
  }
  return frames;
}

}  // namespace strata
