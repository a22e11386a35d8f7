kernkeep_layer(c SOURCES boundary.cpp reduce.cpp runtime.cpp store.cpp views.cpp BELOW reduce)
