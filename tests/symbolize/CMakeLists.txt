add_executable(symbolize symbolize.cpp)
target_link_libraries(symbolize PRIVATE strata_symbols)
add_dependencies(unit_tests symbolize)
