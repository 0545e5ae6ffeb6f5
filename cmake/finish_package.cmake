# Run by CPack on the files of each kind of package, just before it packs them.

include(${CMAKE_CURRENT_LIST_DIR}/notices.cmake)
set(root ${CPACK_TEMPORARY_DIRECTORY})

if(CPACK_GENERATOR STREQUAL DEB)
  file(MAKE_DIRECTORY ${root}/usr/lib/python3/dist-packages ${root}/usr/share/zsh/vendor-completions)
  file(CREATE_LINK ../../strata/python/strata ${root}/usr/lib/python3/dist-packages/strata SYMBOLIC)
  file(RENAME ${root}/usr/share/zsh/site-functions/_strata
       ${root}/usr/share/zsh/vendor-completions/_strata)
  file(REMOVE_RECURSE ${root}/usr/share/zsh/site-functions)
  file(COPY_FILE ${root}/usr/share/doc/strata/LICENSE ${root}/usr/share/doc/strata/copyright)
  return()
endif()

# The tarball brings every library but the C and C++ runtimes.
file(GET_RUNTIME_DEPENDENCIES EXECUTABLES ${root}/bin/strata RESOLVED_DEPENDENCIES_VAR libraries
     PRE_EXCLUDE_REGEXES "^(ld-linux|lib(c|m|gcc_s|stdc\\+\\+)\\.so)")
set(notices ${root}/share/doc/strata/third-party)
file(MAKE_DIRECTORY ${root}/lib/strata/libraries)
foreach(library IN LISTS libraries)
  get_filename_component(name ${library} NAME)
  file(COPY_FILE ${library} ${root}/lib/strata/libraries/${name})
  execute_process(COMMAND dpkg-query -S "*/x86_64-linux-gnu/${name}" OUTPUT_VARIABLE owner
                  COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCH "^[^:]+" package ${owner})
  list(APPEND packages ${package})
endforeach()
list(REMOVE_DUPLICATES packages)
strata_copy_notices(${notices} ${packages})
execute_process(COMMAND dpkg-query -W "-f=\${Package}: \${source:Package} \${source:Version}\n"
                        ${packages}
                OUTPUT_FILE ${notices}/VERSIONS COMMAND_ERROR_IS_FATAL ANY)
