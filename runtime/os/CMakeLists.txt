kernkeep_layer(os
  SOURCES
    call.cpp cpus.cpp directory.cpp file.cpp file_system.cpp floating_point.cpp fork.cpp host.cpp
    log.cpp quantity.cpp process.cpp seam.cpp settings.cpp shared_object.cpp signals.cpp
  BELOW cachekey
  USES Threads::Threads ${CMAKE_DL_LIBS})
