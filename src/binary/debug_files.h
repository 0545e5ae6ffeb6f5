// Finds the symbols and debug information that were taken out of a binary.
#pragma once

#include <optional>

#include "binary/elf_file.h"

namespace strata {

bool has_debug_info(const ElfFile& file);

/// The separate debug file of exactly this build, by build id or .gnu_debuglink.
std::optional<ElfFile> find_debug_file(const ElfFile& binary);

/// Where `perf record` keeps its copy (`elf` or `kallsyms`) of what it sampled; may be empty.
std::string perf_copy_path(std::string_view build_id, std::string_view kind);

/// The copy that perf or debuginfod keeps of a binary that is gone, or else its debug file.
std::optional<ElfFile> find_by_build_id(const std::string& build_id);

/// The compressed symbol table in .gnu_debugdata, as Fedora's binaries have.
std::optional<ElfFile> read_mini_debug_info(const ElfFile& binary);

}  // namespace strata
