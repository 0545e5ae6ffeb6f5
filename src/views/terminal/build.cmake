pkg_check_modules(ncurses REQUIRED IMPORTED_TARGET GLOBAL ncursesw)
target_link_libraries(strata_views PUBLIC PkgConfig::ncurses)
