kernkeep_layer(c SOURCES boundary.cpp pieces.cpp reduce.cpp runtime.cpp store.cpp views.cpp BELOW reduce)
