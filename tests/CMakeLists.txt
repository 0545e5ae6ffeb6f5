find_package(GTest REQUIRED)
find_library(rapidcheck_library rapidcheck REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS unit/*.cpp)
add_executable(unit_tests ${sources})
target_compile_options(unit_tests PRIVATE -O0)
target_include_directories(unit_tests PRIVATE unit)
target_link_libraries(unit_tests PRIVATE strata_layers GTest::gmock ${rapidcheck_library})

file(GLOB extras CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(extra IN LISTS extras)
  get_filename_component(folder ${extra} DIRECTORY)
  add_subdirectory(${folder})
endforeach()
