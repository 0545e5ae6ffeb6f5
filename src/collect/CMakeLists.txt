strata_layer(collect strata_store absl::strings $<TARGET_NAME_IF_EXISTS:strata_symbols>)

file(GLOB parts CONFIGURE_DEPENDS */build.cmake)
foreach(part IN LISTS parts)
  include(${part})
endforeach()
