# What `./dev package` makes. The program finds its helpers relative to itself, so the tarball works
# wherever it is unpacked, given the shared libraries that the .deb depends on.

install(FILES README.md DESTINATION share/doc/strata)
install(DIRECTORY docs DESTINATION share/doc/strata)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Profiler for Python and native code in one stack")
set(CPACK_PACKAGE_CONTACT "The strata maintainers")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "graphviz, libpfm4")
include(CPack)
