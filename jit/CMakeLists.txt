option(KERNKEEP_STATIC_LLVM "Link the worker with LLVM's archives where they exist" ON)
set(KERNKEEP_WORKER "" CACHE FILEPATH "A kernkeep-jit built from the same sources, to use as it is")

if(KERNKEEP_JIT)
  include(cmake/FindCompiler.cmake)
  include(cmake/FindSystem.cmake)
  include(cmake/Toolchain.cmake)
endif()

set(stamp_dir "${CMAKE_CURRENT_BINARY_DIR}")
set(worker_dir "${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_LIBEXECDIR}/kernkeep")
if(NOT KERNKEEP_JIT)
  string(APPEND stamp_dir /none)
  file(CONFIGURE OUTPUT "${stamp_dir}/toolchain.cpp" CONTENT [[
#include "jit/added_compiler.hpp"
#include "jit/toolchain.hpp"
std::string_view kernkeep::jit::compiler_identity() noexcept { return added_compiler().compiler; }
std::string_view kernkeep::jit::toolchain_identity() noexcept { return added_compiler().toolchain; }
]])
elseif(KERNKEEP_WORKER)
  add_custom_target(kernkeep-jit ALL
    COMMAND "${CMAKE_COMMAND}" "-DWORKER=${KERNKEEP_WORKER}" -DEXPECTED=kernkeep-jit.txt
            "-DDESTINATION=${worker_dir}/kernkeep-jit" -P "${CMAKE_CURRENT_SOURCE_DIR}/cmake/Borrow.cmake"
    VERBATIM)
  add_dependencies(kernkeep-jit kernkeep_stamp)
else()
  add_subdirectory(worker)
endif()

# Kernels fall back on this copy, so a machine that runs them needs no package for OpenMP.
if(openmp_library)
  configure_file("${openmp_library}" "${worker_dir}/libomp.so.5" COPYONLY)
  set_property(GLOBAL PROPERTY KERNKEEP_OPENMP_COPY "${worker_dir}/libomp.so.5")
endif()

kernkeep_layer(jit
  SOURCES
    check.cpp compiler.cpp find_worker.cpp imports.cpp include_record.cpp libraries.cpp module.cpp
    old_objects.cpp options.cpp variables.cpp added_compiler.cpp
    "${stamp_dir}/toolchain.cpp"
  BELOW os cachekey)
# It changes with every kernel header, and clang-tidy reads the batches of a tree that lacks it.
set_source_files_properties("${stamp_dir}/toolchain.cpp" PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
if(KERNKEEP_JIT)
  add_dependencies(kernkeep_jit kernkeep_stamp kernkeep-jit)
endif()
set_property(SOURCE added_compiler.cpp find_worker.cpp PROPERTY
  COMPILE_DEFINITIONS "KERNKEEP_VERSION=\"${PROJECT_VERSION}\"")
