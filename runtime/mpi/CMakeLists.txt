# The protocol, which needs no MPI: the library below and the Python package each give it a
# Transport. Of the core it uses the public names, resolve::Relay, and what the engine exports
# for it.
set(layers "${PROJECT_BINARY_DIR}/layers")
file(MAKE_DIRECTORY "${layers}/mpi")
file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}" "${layers}/mpi/mpi" SYMBOLIC)
add_library(kernkeep_protocol OBJECT EXCLUDE_FROM_ALL
  artifacts.cpp blocks.cpp calls.cpp collective.cpp failures.cpp piece.cpp ranks.cpp reduce.cpp
  states.cpp stored_entries.cpp)
kernkeep_host_code(kernkeep_protocol)
kernkeep_precompile(kernkeep_protocol)
set_target_properties(kernkeep_protocol PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_include_directories(kernkeep_protocol
  PUBLIC "${layers}/mpi" PRIVATE "${layers}/cachekey" "${layers}/resolve" "${layers}/reduce")
target_link_libraries(kernkeep_protocol PUBLIC kernkeep_headers PRIVATE fmt::fmt)

# A library of its own, so that libkernkeep never links MPI.
set(KERNKEEP_MPI AUTO CACHE STRING "Build kernkeep::mpi: ON, OFF, or AUTO if MPI is found")
if(NOT KERNKEEP_MPI)
  return()
endif()
set(MPI_CXX_SKIP_MPICXX ON CACHE BOOL "Leave out the C++ bindings that MPI 3 removed")
if(KERNKEEP_MPI STREQUAL AUTO)
  find_package(MPI 3 COMPONENTS CXX)
else()
  find_package(MPI 3 COMPONENTS CXX REQUIRED)
endif()
if(NOT MPI_CXX_FOUND)
  return()
endif()

add_library(kernkeep_mpi
  linked/c.cpp linked/communicator.cpp linked/transport.cpp $<TARGET_OBJECTS:kernkeep_protocol>)
add_library(kernkeep::mpi ALIAS kernkeep_mpi)
kernkeep_host_code(kernkeep_mpi)
kernkeep_public_library(kernkeep_mpi)
target_include_directories(kernkeep_mpi PRIVATE "${layers}/mpi" "${layers}/c")
# An installed package adds the MPI of a language that the user's project has.
target_link_libraries(kernkeep_mpi PUBLIC kernkeep $<BUILD_INTERFACE:MPI::MPI_CXX> PRIVATE fmt::fmt)
if(TARGET kernkeep::fortran)
  kernkeep_mpi_fortran_module("${PROJECT_SOURCE_DIR}/runtime/bindings/fortran")
endif()

# The same objects over the layers themselves, for tests and benchmarks that use the seam.
add_library(kernkeep_mpi_objects INTERFACE)
target_sources(kernkeep_mpi_objects INTERFACE
  $<TARGET_OBJECTS:kernkeep_mpi> $<TARGET_OBJECTS:kernkeep_protocol>)
target_link_libraries(kernkeep_mpi_objects INTERFACE kernkeep_c MPI::MPI_CXX)
