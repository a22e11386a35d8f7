kernkeep_layer(os
  SOURCES
    account.cpp call.cpp cpus.cpp directory.cpp file.cpp file_system.cpp floating_point.cpp fork.cpp
    host.cpp log.cpp quantity.cpp process.cpp seam.cpp settings.cpp shared_object.cpp signals.cpp
  BELOW cachekey
  USES Threads::Threads ${CMAKE_DL_LIBS})

# Headers alone, so that users of the static library need not have the package.
find_path(KERNKEEP_JSON_INCLUDE_DIR nlohmann/json.hpp REQUIRED)
target_include_directories(kernkeep_os SYSTEM PRIVATE "${KERNKEEP_JSON_INCLUDE_DIR}")
