file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(strata ${sources})
target_compile_definitions(strata PRIVATE STRATA_VERSION="${PROJECT_VERSION}")
target_link_libraries(strata PRIVATE strata_layers)
strata_precompile(strata)
install(TARGETS strata DESTINATION bin)

# CLI11 is slow to optimise and runs once.
set_source_files_properties(options.cpp PROPERTIES COMPILE_OPTIONS -O0 SKIP_PRECOMPILE_HEADERS ON)

# The program writes its own manual and completions, so they cannot fall behind its options.
function(strata_describes_itself path)
  set(file ${PROJECT_BINARY_DIR}/${path})
  get_filename_component(folder ${path} DIRECTORY)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/${folder})
  add_custom_command(TARGET strata POST_BUILD COMMAND strata ${ARGN} > ${file} BYPRODUCTS ${file})
  install(FILES ${file} DESTINATION ${folder})
endfunction()
strata_describes_itself(share/man/man1/strata.1 manual)
strata_describes_itself(share/bash-completion/completions/strata completion bash)
strata_describes_itself(share/zsh/site-functions/_strata completion zsh)
