strata_layer(analysis strata_model PkgConfig::re2 absl::strings)
