#include "formats/perf/kernel_symbols.h"

#include <absl/strings/escaping.h>

#include <algorithm>

#include "base/file.h"
#include "binary/debug_files.h"
#include "formats/common/text.h"

namespace strata::formats {

KernelSymbols::KernelSymbols(const KernelIdentity& identity) {
  if (identity.anchor_address == 0)
    return;
  std::string notes = absl::BytesToHexString(read_file("/sys/kernel/notes").value_or(""));
  if (!contains(notes, identity.build_id) || !load("/proc/kallsyms", identity))
    load(perf_copy_path(identity.build_id, "kallsyms"), identity);
}

bool KernelSymbols::load(const std::string& path, const KernelIdentity& identity) {
  text_ = read_file(path).value_or("");
  symbols_ = read_kallsyms(text_);
  auto anchor = std::ranges::find(symbols_, identity.anchor, &KernelSymbol::name);
  if (anchor != symbols_.end() && anchor->address == identity.anchor_address)
    return true;
  // Each boot puts the kernel somewhere else, and its modules somewhere else again. Without a build
  // id, only the same place shows that it is the same kernel.
  if (anchor == symbols_.end() || identity.build_id.empty()) {
    symbols_.clear();
    return false;
  }
  uint64_t shift = identity.anchor_address - anchor->address;
  std::erase_if(symbols_, [](const KernelSymbol& symbol) { return !symbol.module.empty(); });
  for (KernelSymbol& symbol : symbols_)
    symbol.address += shift;
  return true;
}

std::string_view KernelSymbols::name_at(uint64_t address) const {
  const KernelSymbol* symbol = kernel_symbol_at(symbols_, address);
  return symbol ? symbol->name : "";
}

}  // namespace strata::formats
