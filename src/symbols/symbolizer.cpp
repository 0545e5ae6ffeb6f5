#include "symbols/symbolizer.h"

#include <algorithm>
#include <map>

#include "base/file.h"
#include "binary/demangle.h"
#include "binary/elf_file.h"

namespace strata {

struct Symbolizer::State {
  struct Opened {
    Result<ElfFile> file;
    std::vector<Symbol> symbols;
    ModuleFacts facts;
  };
  std::map<std::string, Opened> modules;

  Opened& open(const Module& module) {
    if (auto known = modules.find(module.path); known != modules.end())
      return known->second;
    Opened opened{module.path == "[vdso]" ? ElfFile::vdso() : ElfFile::open(module.path)};
    if (opened.file) {
      opened.symbols = opened.file->symbols(SymbolSource::full);
      opened.facts.naming = opened.symbols.empty() ? Naming::exports : Naming::symbols;
      opened.facts.interpreter = opened.file->find_symbol("_PyEval_EvalFrameDefault").has_value();
      if (opened.symbols.empty())
        opened.symbols = opened.file->symbols(SymbolSource::dynamic);
      std::erase_if(opened.symbols, [](const Symbol& symbol) { return symbol.size == 0; });
      std::ranges::sort(opened.symbols, {}, &Symbol::address);
    }
    return modules.emplace(module.path, std::move(opened)).first->second;
  }
};

Symbolizer::Symbolizer() : state_(std::make_unique<State>()) {}
Symbolizer::~Symbolizer() = default;

ModuleFacts Symbolizer::describe(const Module& module) { return state_->open(module).facts; }

std::vector<NamedFrame> Symbolizer::resolve(const Module& module, uint64_t address) {
  const std::vector<Symbol>& symbols = state_->open(module).symbols;
  auto next = std::ranges::upper_bound(symbols, address, {}, &Symbol::address);
  if (next != symbols.begin() && address - next[-1].address < next[-1].size)
    return {{.function = function_name(next[-1].name)}};
  return {{.function = fmt::format("{}+{:#x}", base_name(module.path), address),
           .kind = FunctionKind::unnamed}};
}

}  // namespace strata
