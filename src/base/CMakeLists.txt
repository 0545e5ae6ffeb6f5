strata_layer(base fmt::fmt ZLIB::ZLIB Threads::Threads)
