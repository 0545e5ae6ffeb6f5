# The walker's sources are compiled again, since the translator may use no vector register.
file(GLOB sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*.cpp
  ${CMAKE_CURRENT_LIST_DIR}/*.S ${PROJECT_SOURCE_DIR}/src/walk/unwind_*.cpp)
foreach(name loaded_elf python_code python_layout python_line_table python_runtime)
  list(APPEND sources ${PROJECT_SOURCE_DIR}/src/walk/${name}.cpp)
endforeach()
target_sources(strata-translator PRIVATE ${sources})
