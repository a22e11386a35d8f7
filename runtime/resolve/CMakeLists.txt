kernkeep_layer(resolve SOURCES relay.cpp resolver.cpp runtime.cpp table.cpp tiers.cpp BELOW store jit)
