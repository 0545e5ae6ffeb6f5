file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(strata ${sources})
target_compile_definitions(strata PRIVATE STRATA_VERSION="${PROJECT_VERSION}")
target_link_libraries(strata PRIVATE strata_layers)
strata_precompile(strata)
install(TARGETS strata DESTINATION bin)

# CLI11 is slow to optimise and runs once.
set_source_files_properties(options.cpp PROPERTIES COMPILE_OPTIONS -O0 SKIP_PRECOMPILE_HEADERS ON)
