kernkeep_layer(c SOURCES boundary.cpp reduce.cpp runtime.cpp views.cpp BELOW reduce)
