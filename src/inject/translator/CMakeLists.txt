# The translator shares a process with the program, so it is a static program with no C library,
# and leaves the vector registers alone.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp *.S)
add_executable(strata-translator ${sources})
target_link_libraries(strata-translator PRIVATE strata_freestanding)
target_compile_options(strata-translator PRIVATE -fPIE -fcf-protection=none
  $<$<COMPILE_LANGUAGE:CXX>:-mno-sse -mno-mmx -U_FORTIFY_SOURCE -fno-strict-aliasing>)
target_link_options(strata-translator PRIVATE
  -fuse-ld=bfd -static-pie -nostdlib -Wl,-z,noexecstack)
strata_helper(strata-translator)
