strata_layer(model strata_base absl::flat_hash_map absl::hash)
