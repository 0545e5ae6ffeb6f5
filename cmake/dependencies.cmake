# Libraries that several layers use. One that a single layer uses is found in that layer's folder.

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
find_package(absl REQUIRED)
find_package(fmt REQUIRED)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET GLOBAL libzstd)
pkg_check_modules(re2 REQUIRED IMPORTED_TARGET GLOBAL re2)
