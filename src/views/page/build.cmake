# Bundles web/ and embeds the result in the program.

set(web ${PROJECT_SOURCE_DIR}/web)
set(bundle ${CMAKE_CURRENT_BINARY_DIR}/page/main.js ${CMAKE_CURRENT_BINARY_DIR}/page/main.css)
file(GLOB_RECURSE web_sources CONFIGURE_DEPENDS ${web}/src/*)

add_custom_command(OUTPUT ${bundle}
  COMMAND ${web}/node_modules/.bin/esbuild src/main.tsx --bundle --minify --target=es2022
          --log-level=warning --outdir=${CMAKE_CURRENT_BINARY_DIR}/page
  WORKING_DIRECTORY ${web}
  DEPENDS ${web_sources} ${web}/package-lock.json ${web}/tsconfig.json
  COMMENT "Bundling the page")

target_sources(strata_views PRIVATE page/assets.S)
set_source_files_properties(page/assets.S PROPERTIES
  OBJECT_DEPENDS "${bundle};${web}/page.html"
  INCLUDE_DIRECTORIES "${CMAKE_CURRENT_BINARY_DIR}/page;${web}")
target_link_libraries(strata_views PUBLIC ZLIB::ZLIB)
