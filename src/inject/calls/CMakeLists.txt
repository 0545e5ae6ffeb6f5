# The native half of the Python module's `Profile`. The interpreter that loads it defines the rest
# of its symbols.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(strata-calls MODULE ${sources})
target_link_libraries(strata-calls PRIVATE strata_freestanding)
set_target_properties(strata-calls PROPERTIES LINKER_LANGUAGE C)
strata_helper(strata-calls)
