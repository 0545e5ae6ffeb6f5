#include "binary/dwarf/session.h"

#include <gelf.h>
#include <zstd.h>

#include <algorithm>
#include <array>
#include <new>

namespace strata::dwarf {
namespace {

constexpr uint32_t zstd_compression = 2;  // ELFCOMPRESS_ZSTD, which older headers lack

constexpr auto unused_sections = std::to_array<std::string_view>(
    {".debug_loc", ".debug_loclists", ".debug_macro", ".debug_macinfo", ".debug_frame",
     ".debug_aranges", ".debug_pubnames", ".debug_pubtypes"});

}  // namespace

/// libdw reads zstd sections itself only from version 0.189.
void Session::expand_zstd(Elf_Scn* section, GElf_Shdr& header) {
  GElf_Chdr compression;
  if (!gelf_getchdr(section, &compression) || compression.ch_type != zstd_compression)
    return;
  Elf_Data* data = elf_getdata(section, nullptr);
  std::unique_ptr<char[]> bytes(new (std::nothrow) char[compression.ch_size]);
  if (!bytes || data->d_size < sizeof compression ||
      ZSTD_decompress(bytes.get(), compression.ch_size,
                      static_cast<const char*>(data->d_buf) + sizeof compression,
                      data->d_size - sizeof compression) != compression.ch_size)
    return;
  data->d_buf = bytes.get();
  data->d_size = compression.ch_size;
  data->d_type = ELF_T_BYTE;
  header.sh_flags &= ~uint64_t{SHF_COMPRESSED};
  expanded_.push_back(std::move(bytes));
}

Session::Session(const ElfFile& file) {
  Elf* elf = file.handle();
  size_t names = 0;
  elf_getshdrstrndx(elf, &names);
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf, section));) {
    GElf_Shdr header;
    if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_COMPRESSED))
      continue;
    // libdw would decompress every section up front, but passes over one that has no bits.
    const char* name = elf_strptr(elf, names, header.sh_name);
    if (name && std::ranges::count(unused_sections, name))
      header.sh_type = SHT_NOBITS;
    else
      expand_zstd(section, header);
    gelf_update_shdr(section, &header);
  }
  dwarf_.reset(dwarf_begin_elf(elf, DWARF_C_READ, nullptr));
}

}  // namespace strata::dwarf
