kernkeep_layer(resolve BELOW store jit SOURCES
  bundles.cpp compilers.cpp difference.cpp explanation.cpp inventory.cpp loadable.cpp manifest_entry.cpp
  modules.cpp namespace.cpp relay.cpp resolver.cpp runtime.cpp store.cpp stored_entries.cpp
  table.cpp tiers.cpp)
