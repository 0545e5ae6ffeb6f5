add_executable(simulate_job main.cpp script.cpp simulation.cpp)
target_link_libraries(simulate_job PRIVATE strata_store)
add_dependencies(unit_tests simulate_job)
