#include "binary/plt.h"

#include <elf.h>

#include "binary/instructions.h"

namespace strata {
namespace {

bool is_plt(const Section& section) {
  return section.name == ".plt" || section.name.starts_with(".plt.") || section.name == ".iplt";
}

/// Not every linker fills in the entry size. A short stub is a jump and a two-byte no-op.
uint64_t stub_size(const Section& section) {
  return section.entry_size == 8 || section.bytes.substr(0, 8).ends_with("\x66\x90") ? 8 : 16;
}

}  // namespace

void PltStubs::read_slots() {
  slots_read_ = true;
  for (const Relocation& relocation : file_.relocations()) {
    std::string_view name = relocation.symbol.name;
    if (relocation.type == R_X86_64_IRELATIVE)
      name = symbols_.resolved_by(relocation.addend);
    if (!name.empty())
      slots_[relocation.address] = name;
  }
  const Section* table = file_.section(".rela.plt");
  for (std::string_view rest = table ? table->bytes : ""; rest.size() >= sizeof(Elf64_Rela);
       rest.remove_prefix(sizeof(Elf64_Rela))) {
    Elf64_Rela entry;
    rest.copy(reinterpret_cast<char*>(&entry), sizeof entry);
    lazy_slots_.push_back(slots_[entry.r_offset]);
  }
}

std::string_view PltStubs::callee(std::string_view code, uint64_t address) {
  if (!slots_read_)
    read_slots();
  for (const Instruction& instruction : decode_instructions(code, address)) {
    if (instruction.kind == Instruction::Kind::jump && instruction.data)
      return slots_[instruction.data];
    if (instruction.kind != Instruction::Kind::push)
      continue;
    if (instruction.data)  // the first stub, which all others go through until they are bound
      return "_dl_runtime_resolve";
    if (instruction.immediate < lazy_slots_.size())
      return lazy_slots_[instruction.immediate];
  }
  return {};
}

std::optional<PltStub> PltStubs::at(uint64_t address) {
  for (const Section& section : file_.sections()) {
    uint64_t offset = address - section.address;
    if (offset >= section.bytes.size() || !is_plt(section) || !file_.is_x86_64())
      continue;
    uint64_t size = stub_size(section);
    offset -= offset % size;
    uint64_t start = section.address + offset;
    return PltStub{{start, start + size}, callee(section.bytes.substr(offset, size), start)};
  }
  return std::nullopt;
}

}  // namespace strata
