#include "binary/unwind_entries.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <gelf.h>

#include <cstring>
#include <optional>
#include <unordered_map>

namespace strata {
namespace {

/// Reads the fields that libdw leaves encoded. Past the end it reads zeros.
struct Fields {
  const uint8_t* next;
  const uint8_t* end;

  template <class T>
  T fixed() {
    T value{};
    if (end - next >= ptrdiff_t{sizeof value})
      std::memcpy(&value, next, sizeof value);
    skip(sizeof value);
    return value;
  }

  void skip(size_t size) { next += std::min<size_t>(size, end - next); }

  uint64_t encoded(uint8_t encoding) {
    switch (encoding & 0x0f) {
      case DW_EH_PE_sdata4:
        return fixed<int32_t>();
      case DW_EH_PE_udata4:
        return fixed<uint32_t>();
      default:
        return fixed<uint64_t>();
    }
  }
};

struct Common {
  uint8_t encoding = DW_EH_PE_absptr;
  bool augmented = false;
};

Common read_common(const Dwarf_CIE& entry) {
  Common common{.augmented = entry.augmentation[0] == 'z'};
  Fields fields{entry.augmentation_data, entry.augmentation_data + entry.augmentation_data_size};
  for (char letter : std::string_view(entry.augmentation)) {
    if (letter == 'R')
      common.encoding = fields.fixed<uint8_t>();
    else if (letter == 'P')
      fields.encoded(fields.fixed<uint8_t>());
    else if (letter == 'L')
      fields.skip(1);
  }
  return common;
}

bool moves_frame(uint8_t operation) {
  return operation == DW_CFA_def_cfa || operation == DW_CFA_def_cfa_offset ||
         operation == DW_CFA_def_cfa_register || operation == DW_CFA_def_cfa_expression;
}

/// A file without section headers still says where its table is, in PT_GNU_EH_FRAME.
std::optional<Section> find_table(const ElfFile& file) {
  if (const Section* section = file.section(".eh_frame"))
    return *section;
  GElf_Phdr segment;
  for (int index = 0; gelf_getphdr(file.handle(), index, &segment); ++index) {
    std::string_view header = file.bytes_at(segment.p_vaddr);
    if (segment.p_type != PT_GNU_EH_FRAME || header.size() < 8 ||
        header[1] != (DW_EH_PE_pcrel | DW_EH_PE_sdata4))
      continue;
    const auto* start = reinterpret_cast<const uint8_t*>(header.data());
    uint64_t address = segment.p_vaddr + 4 + Fields{start + 4, start + 8}.fixed<int32_t>();
    return Section{.address = address, .bytes = file.bytes_at(address)};
  }
  return std::nullopt;
}

}  // namespace

std::vector<UnwindEntry> read_unwind_entries(const ElfFile& file) {
  std::vector<UnwindEntry> entries;
  std::optional<Section> table = find_table(file);
  if (!table || !file.is_64_bit())
    return entries;
  const auto* base = reinterpret_cast<const uint8_t*>(table->bytes.data());
  const auto* identity = reinterpret_cast<const uint8_t*>(file.bytes().data());
  Elf_Data data{.d_buf = const_cast<uint8_t*>(base), .d_size = table->bytes.size()};
  std::unordered_map<Dwarf_Off, Common> commons;
  Dwarf_CFI_Entry entry;
  for (Dwarf_Off offset = 0, next = 0;
       dwarf_next_cfi(identity, &data, true, offset, &next, &entry) == 0; offset = next) {
    if (dwarf_cfi_cie_p(&entry)) {
      commons[offset] = read_common(entry.cie);
      continue;
    }
    const Common& common = commons[entry.fde.CIE_pointer];
    Fields fields{entry.fde.start, entry.fde.end};
    uint64_t start = fields.encoded(common.encoding);
    if ((common.encoding & 0x70) == DW_EH_PE_pcrel)
      start += table->address + (entry.fde.start - base);
    uint64_t size = fields.encoded(common.encoding);
    if (common.augmented)
      fields.skip(fields.fixed<uint8_t>());
    if (size != 0)
      entries.push_back({{start, start + size}, moves_frame(fields.fixed<uint8_t>())});
  }
  sort_by_start(entries);
  return entries;
}

}  // namespace strata
