kernkeep_layer(resolve BELOW store jit SOURCES
  bundles.cpp difference.cpp explanation.cpp inventory.cpp manifest_entry.cpp modules.cpp relay.cpp resolver.cpp
  runtime.cpp table.cpp tiers.cpp)
