# Compiles the flame graph's script and embeds it in the program.

set(web ${PROJECT_SOURCE_DIR}/web)
set(script ${CMAKE_CURRENT_BINARY_DIR}/flame/flamegraph.js)

add_custom_command(OUTPUT ${script}
  COMMAND ${web}/node_modules/.bin/esbuild src/flamegraph.ts --bundle --minify --target=es2022
          --log-level=warning --outfile=${script}
  WORKING_DIRECTORY ${web}
  DEPENDS ${web}/src/flamegraph.ts
  COMMENT "Compiling the flame graph's script")

target_sources(strata_views PRIVATE flame/script.S)
set_source_files_properties(flame/script.S PROPERTIES
  OBJECT_DEPENDS ${script}
  INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR}/flame)
