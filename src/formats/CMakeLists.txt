strata_layer(formats strata_model strata_binary strata_walk ZLIB::ZLIB PkgConfig::zstd)
