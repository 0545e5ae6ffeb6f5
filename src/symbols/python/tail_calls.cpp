#include "symbols/python/tail_calls.h"

#include <cstring>
#include <map>

#include "binary/demangle.h"
#include "binary/instructions.h"

namespace strata {
namespace {

struct Uses {
  std::set<uint64_t> jumping_wrappers;
  bool called_by_wrapper = false;
  std::set<uint64_t> other_callers;
};

const CodeSymbol* symbol_starting(const SymbolTable& symbols, uint64_t address) {
  const CodeSymbol* symbol = symbols.at(address);
  return symbol && symbol->start == address ? symbol : nullptr;
}

bool is_public(const CodeSymbol* symbol) {
  return symbol && symbol->symbol.binding != Symbol::Binding::local;
}

std::string_view code_of(const ElfFile& file, const UnwindEntry& function) {
  return file.bytes_at(function.start).substr(0, function.size());
}

/// Calls `visit(target)` for whatever looks like a 32-bit call or jump. A chance match only makes
/// a function seem more used than it is.
template <class Visit>
void for_each_far_target(std::string_view code, uint64_t address, Visit visit) {
  for (char opcode : {'\xe8', '\xe9'}) {
    for (size_t at = 0; (at = code.find(opcode, at)) != code.npos && at + 5 <= code.size(); ++at) {
      int32_t distance = 0;
      std::memcpy(&distance, &code[at + 1], sizeof distance);
      visit(address + at + 5 + distance);
    }
  }
}

}  // namespace

std::vector<TailCall> find_method_bodies(const ElfFile& file, const SymbolTable& symbols,
                                         const std::vector<UnwindEntry>& functions,
                                         const std::set<uint64_t>& wrappers) {
  std::map<uint64_t, Uses> targets;
  for (uint64_t start : wrappers) {
    const UnwindEntry* wrapper = range_at(functions, start);
    if (!wrapper || wrapper->start != start)
      continue;
    for (const Instruction& instruction : decode_instructions(code_of(file, *wrapper), start)) {
      if (instruction.target == 0 || wrapper->contains(instruction.target))
        continue;
      if (instruction.jumps())
        targets[instruction.target].jumping_wrappers.insert(start);
      else
        targets[instruction.target].called_by_wrapper = true;
    }
  }
  std::erase_if(targets, [&](const auto& entry) {
    const auto& [start, uses] = entry;
    const UnwindEntry* body = range_at(functions, start);
    return !body || body->start != start || body->mid_function || wrappers.contains(start) ||
           uses.jumping_wrappers.size() != 1 || uses.called_by_wrapper;
  });
  if (targets.empty())
    return {};

  for (const UnwindEntry& function : functions) {
    if (wrappers.contains(function.start))
      continue;
    for_each_far_target(code_of(file, function), function.start, [&](uint64_t target) {
      if (auto used = targets.find(target); used != targets.end() && target != function.start)
        used->second.other_callers.insert(function.start);
    });
  }
  std::vector<TailCall> calls;
  for (const auto& [start, uses] : targets) {
    const CodeSymbol* symbol = symbol_starting(symbols, start);
    bool is_clinic = symbol && whole_function_symbol(symbol->symbol.name).ends_with("_impl");
    const std::set<uint64_t>& others = uses.other_callers;
    bool is_alone = others.empty() ||
                    (others.size() == 1 && is_public(symbol_starting(symbols, *others.begin())));
    if (is_clinic || (is_alone && !is_public(symbol)))
      calls.push_back({*uses.jumping_wrappers.begin(), start});
  }
  return calls;
}

}  // namespace strata
