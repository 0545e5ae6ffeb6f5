pkg_check_modules(libdw REQUIRED IMPORTED_TARGET GLOBAL libdw libelf)
pkg_check_modules(lzma REQUIRED IMPORTED_TARGET GLOBAL liblzma)
find_library(iberty_library iberty REQUIRED)
find_library(zydis_library Zydis REQUIRED)

strata_layer(binary strata_base absl::flat_hash_map absl::node_hash_map absl::strings
             PkgConfig::libdw PkgConfig::lzma PkgConfig::zstd ${iberty_library} ${zydis_library})
