strata_layer(store strata_model PkgConfig::zstd)
