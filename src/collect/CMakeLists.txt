strata_layer(collect strata_store absl::strings $<TARGET_NAME_IF_EXISTS:strata_symbols>)
