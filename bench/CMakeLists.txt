# One program holds every benchmark. `cmake --build <tree> --target bench` builds and runs it.
find_package(benchmark REQUIRED)

add_executable(kernkeep-bench
  harness.cpp
  startup.cpp  # First, since it forks, which is slower once the large inputs exist.
  bundles.cpp
  data.cpp
  floating_point.cpp
  plain_loops.cpp
  throughput.cpp
  neighbourhoods.cpp
  scaling.cpp
  store.cpp
)
if(BUILD_SHARED_LIBS) # It hides the guard that floating_point.cpp times.
  target_sources(kernkeep-bench PRIVATE "${PROJECT_SOURCE_DIR}/runtime/os/floating_point.cpp")
endif()
kernkeep_host_code(kernkeep-bench)
set_target_properties(kernkeep-bench PROPERTIES UNITY_BUILD OFF) # Each source has its own `suite`.
target_include_directories(kernkeep-bench PRIVATE
  "${PROJECT_SOURCE_DIR}/runtime" "${PROJECT_SOURCE_DIR}/tests")
add_dependencies(kernkeep-bench kernkeep_command)
target_compile_definitions(kernkeep-bench PRIVATE
  KERNKEEP_BENCH_COMMAND="$<TARGET_FILE:kernkeep_command>"
  KERNKEEP_BENCH_KERNELS="${CMAKE_CURRENT_BINARY_DIR}/kernels")
target_link_libraries(kernkeep-bench PRIVATE kernkeep fmt::fmt benchmark::benchmark)
set_source_files_properties(plain_loops.cpp PROPERTIES COMPILE_OPTIONS "-O3;-march=native")

add_custom_target(bench COMMAND kernkeep-bench USES_TERMINAL)

# It needs mpirun, so it is a program of its own.
if(TARGET kernkeep_mpi)
  add_executable(kernkeep-bench-mpi mpi.cpp)
  kernkeep_host_code(kernkeep-bench-mpi)
  target_include_directories(kernkeep-bench-mpi PRIVATE "${PROJECT_SOURCE_DIR}/tests")
  target_link_libraries(kernkeep-bench-mpi PRIVATE kernkeep_mpi_objects)
  add_custom_target(bench-mpi USES_TERMINAL COMMAND
    "${PROJECT_SOURCE_DIR}/tests/mpi/launch" "${MPIEXEC_EXECUTABLE}" 16 $<TARGET_FILE:kernkeep-bench-mpi>)
endif()

# It counts NFS operations, and so runs in the lab or on a site's mounts: see docs/clusters.md.
add_executable(kernkeep-bench-nfs nfs.cpp)
kernkeep_host_code(kernkeep-bench-nfs)
target_include_directories(kernkeep-bench-nfs PRIVATE "${PROJECT_SOURCE_DIR}/tests")
target_link_libraries(kernkeep-bench-nfs PRIVATE kernkeep_store)
