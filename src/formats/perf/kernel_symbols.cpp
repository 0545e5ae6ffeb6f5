#include "formats/perf/kernel_symbols.h"

#include <algorithm>

#include "base/file.h"
#include "formats/common/binaries.h"
#include "formats/common/text.h"
#include "formats/perf/description.h"

namespace strata::formats {

KernelSymbols::KernelSymbols(const KernelIdentity& identity) {
  if (identity.anchor_address == 0)
    return;
  std::string notes = to_hexadecimal(read_file("/sys/kernel/notes").value_or(""));
  if (!contains(notes, identity.build_id) || !load("/proc/kallsyms", identity))
    load(perf_copy_path(identity.build_id, "kallsyms"), identity);
}

bool KernelSymbols::load(const std::string& path, const KernelIdentity& identity) {
  text_ = read_file(path).value_or("");
  entries_.clear();
  uint64_t anchor = 0;
  size_t built_in = 0;  // the symbols of modules follow those of the kernel itself
  for (std::string_view rest = text_; !rest.empty();) {
    std::string_view line = take_until(rest, '\n');
    uint64_t address = to_hex(take_word(line)).value_or(0);
    std::string_view type = take_word(line);
    std::string_view name = take_word(line);
    if (name == identity.anchor)
      anchor = address;
    if (address != 0 && (type == "t" || type == "T" || type == "w" || type == "W")) {
      entries_.push_back({address, name});
      built_in += line.empty();
    }
  }
  // Each boot puts the kernel somewhere else, and its modules somewhere else again. Without a build
  // id, only the same place shows that it is the same kernel.
  uint64_t shift = identity.anchor_address - anchor;
  if (shift != 0)
    entries_.resize(anchor == 0 || identity.build_id.empty() ? 0 : built_in);
  for (Entry& entry : entries_)
    entry.address += shift;
  std::ranges::stable_sort(entries_, {}, &Entry::address);
  return !entries_.empty();
}

std::string_view KernelSymbols::name_at(uint64_t address) const {
  constexpr uint64_t longest_function = 1 << 17;
  auto next = std::ranges::upper_bound(entries_, address, {}, &Entry::address);
  bool within = next != entries_.begin() && address - next[-1].address < longest_function;
  return within ? next[-1].name : "";
}

}  // namespace strata::formats
