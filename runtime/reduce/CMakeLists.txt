# kernels/ is compiled at run time, by the worker.
file(GLOB sources CONFIGURE_DEPENDS */*.cpp)
kernkeep_layer(reduce BELOW resolve USES TBB::tbb SOURCES ${sources})
