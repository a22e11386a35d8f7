# A library of its own, so that libkernkeep never links MPI. Of the core it uses the public names,
# resolve::Relay, and what the headers of engine::Formula and engine::ReducerOptions hold.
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
  collective.cpp communicator.cpp failures.cpp goods.cpp prepare.cpp reduce.cpp stored_entries.cpp transport.cpp)
add_library(kernkeep::mpi ALIAS kernkeep_mpi)
kernkeep_host_code(kernkeep_mpi)
kernkeep_public_library(kernkeep_mpi)
target_include_directories(kernkeep_mpi PRIVATE
  "${PROJECT_BINARY_DIR}/layers/cachekey" "${PROJECT_BINARY_DIR}/layers/resolve"
  "${PROJECT_BINARY_DIR}/layers/reduce")
target_link_libraries(kernkeep_mpi PUBLIC kernkeep MPI::MPI_CXX PRIVATE fmt::fmt)

# The same objects over the layers themselves, for tests and benchmarks that use the seam.
add_library(kernkeep_mpi_objects INTERFACE)
target_sources(kernkeep_mpi_objects INTERFACE $<TARGET_OBJECTS:kernkeep_mpi>)
target_link_libraries(kernkeep_mpi_objects INTERFACE kernkeep_reduce MPI::MPI_CXX)
