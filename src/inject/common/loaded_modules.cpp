#include "inject/common/loaded_modules.h"

#include <dlfcn.h>
#include <sys/auxv.h>

#include "inject/common/direct_memory.h"

namespace strata::agent {

walk::Extent module_around(const void* address) {
  dl_find_object object;
  if (_dl_find_object(const_cast<void*>(address), &object) != 0)
    return {};
  auto start = reinterpret_cast<uint64_t>(object.dlfo_map_start);
  return {start, reinterpret_cast<uint64_t>(object.dlfo_map_end) - start};
}

walk::Extent library_export(const void* address, std::string_view name) {
  dl_find_object object;
  if (_dl_find_object(const_cast<void*>(address), &object) != 0)
    return {};
  DirectMemory memory;
  auto start = reinterpret_cast<uint64_t>(object.dlfo_map_start);
  return walk::LoadedElf(memory, start, object.dlfo_link_map->l_addr).exported(name);
}

walk::Extent program_export(std::string_view name) {
  DirectMemory memory;
  uint64_t header = getauxval(AT_PHDR) & -page_size;
  if (memory.peek<uint32_t>(header) != 0x464c457f)  // "\177ELF"
    return {};
  return walk::LoadedElf(memory, header, _r_debug.r_map->l_addr).exported(name);
}

}  // namespace strata::agent
