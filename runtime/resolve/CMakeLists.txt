kernkeep_layer(resolve BELOW store jit SOURCES
  compilers.cpp difference.cpp explanation.cpp includes.cpp
  inventory.cpp kernel_cache.cpp loadable.cpp
  manifest_entry.cpp modules.cpp outdated.cpp relay.cpp resolver.cpp runtime.cpp store.cpp
  table.cpp)
