# kernels/ is compiled at run time, by the worker.
file(GLOB sources CONFIGURE_DEPENDS */*.cpp)
kernkeep_layer(reduce BELOW resolve USES TBB::tbb SOURCES ${sources})
# Its table uses short names, such as `nan` and `rows`, that mean other things to its neighbours.
set_property(SOURCE ops/operations.cpp PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
