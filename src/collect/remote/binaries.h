// Opens the very files that other processes have mapped: deleted, replaced or in another namespace.
#pragma once

#include <map>
#include <memory>
#include <tuple>

#include "binary/elf_file.h"
#include "collect/remote/regions.h"
#include "model/code.h"
#include "walk/unwind_table.h"

namespace strata {

struct RemoteBinary {
  ElfFile file;
  Module module;  ///< its path and build id, under which the symbolizer finds it
  walk::UnwindTable table;
  uint32_t serial = 0;
  bool holds_python = false;
};

/// Opens each file once, for all processes, and holds it until strata ends.
class RemoteBinaries {
 public:
  /// Null if the region holds no x86-64 ELF file, or none can be found. `task` is a thread of the
  /// process, which may have ended.
  const RemoteBinary* open(pid_t task, const MappedRegion& region);

 private:
  using Identity = std::tuple<uint64_t, uint64_t, std::string>;
  const RemoteBinary* add(ElfFile file, Module module);

  std::map<Identity, const RemoteBinary*> known_;
  std::vector<std::unique_ptr<RemoteBinary>> binaries_;
};

}  // namespace strata
