file(GLOB sources CONFIGURE_DEPENDS *.cpp *.S)
add_library(strata-agent MODULE ${sources})
target_link_libraries(strata-agent PRIVATE strata_freestanding strata_walk)
# Binding lazily would enter the dynamic linker from a signal handler. Starting first lets the agent
# see the other libraries' constructors, and hide its variables from them.
target_link_options(strata-agent PRIVATE
  -Wl,-z,now -Wl,-z,initfirst -Wl,-z,defs -Wl,-z,noexecstack -Wl,--as-needed
  -Wl,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(strata-agent PROPERTIES LINKER_LANGUAGE C)
set_source_files_properties(bytes.cpp PROPERTIES
  COMPILE_OPTIONS "-fno-builtin;-fno-tree-loop-distribute-patterns")
strata_helper(strata-agent)
