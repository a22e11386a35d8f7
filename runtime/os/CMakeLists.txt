kernkeep_layer(os
  SOURCES
    account.cpp call.cpp cpus.cpp directory.cpp file.cpp file_system.cpp floating_point.cpp fork.cpp
    host.cpp log.cpp quantity.cpp process.cpp programs.cpp seam.cpp settings.cpp shared_object.cpp
    signals.cpp
  BELOW cachekey
  USES Threads::Threads ${CMAKE_DL_LIBS})

# Headers alone, so that users of the static library need not have the package.
find_path(KERNKEEP_JSON_INCLUDE_DIR nlohmann/json.hpp REQUIRED)
target_include_directories(kernkeep_os SYSTEM PRIVATE "${KERNKEEP_JSON_INCLUDE_DIR}")

set(installed "${CMAKE_INSTALL_FULL_LIBEXECDIR}/kernkeep")
file(RELATIVE_PATH from_libdir "${CMAKE_INSTALL_FULL_LIBDIR}" "${installed}")
file(RELATIVE_PATH from_bindir "${CMAKE_INSTALL_FULL_BINDIR}" "${installed}")
set(places "KERNKEEP_WORKER_FROM_LIBDIR=\"${from_libdir}\""
           "KERNKEEP_WORKER_FROM_BINDIR=\"${from_bindir}\"")
if(NOT BUILD_SHARED_LIBS)
  list(APPEND places "KERNKEEP_WORKER_INSTALL_DIR=\"${installed}\"")
  if(NOT PROJECT_IS_TOP_LEVEL)
    list(APPEND places "KERNKEEP_WORKER_BUILD_DIR=\"${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_LIBEXECDIR}/kernkeep\"")
  endif()
endif()
set_property(SOURCE programs.cpp PROPERTY COMPILE_DEFINITIONS ${places})
