kernkeep_layer(resolve SOURCES resolver.cpp runtime.cpp table.cpp tiers.cpp BELOW store jit)
