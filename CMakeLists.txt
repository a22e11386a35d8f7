cmake_minimum_required(VERSION 3.22)
project(kernkeep VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "A JIT kernel compile cache with built-in reductions")

if(PROJECT_IS_TOP_LEVEL)
  option(BUILD_SHARED_LIBS "Build kernkeep as a shared library" ON)
elseif(NOT DEFINED BUILD_SHARED_LIBS)
  set(BUILD_SHARED_LIBS ON) # Not in the cache, where it would change the parent's libraries.
endif()
option(KERNKEEP_INSTALL "Give kernkeep install rules" ${PROJECT_IS_TOP_LEVEL})
set(KERNKEEP_TESTS OFF CACHE STRING "Build the tests: ON, OFF, or ON_DEMAND to leave them out of `all`")
option(KERNKEEP_BENCHMARKS "Build the benchmarks" OFF)
option(KERNKEEP_WERROR "Treat warnings as errors" OFF)
option(KERNKEEP_PRECOMPILE_HEADERS "With Clang, precompile the common headers" OFF)
set(KERNKEEP_SANITIZE "" CACHE STRING "Sanitizers for all but the worker, such as address,undefined")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

include(GNUInstallDirs)
include(tools/cmake/Layers.cmake)
include(tools/cmake/PublicLibrary.cmake)

find_package(Threads REQUIRED)
find_package(fmt REQUIRED)

# In dependency order. A folder can include only the layers that it names.
add_subdirectory(runtime/include)
add_subdirectory(cachekey)
add_subdirectory(runtime/os)
add_subdirectory(runtime/store)
add_subdirectory(jit)
add_subdirectory(runtime/resolve)
add_subdirectory(runtime/reduce)
add_subdirectory(runtime)
add_subdirectory(tools)

if(KERNKEEP_INSTALL)
  include(tools/cmake/Package.cmake)
else()
  set_target_properties(kernkeep_command PROPERTIES EXCLUDE_FROM_ALL ON)
endif()

if(KERNKEEP_TESTS STREQUAL ON_DEMAND)
  enable_testing()
  add_subdirectory(tests EXCLUDE_FROM_ALL)
elseif(KERNKEEP_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(KERNKEEP_BENCHMARKS)
  add_subdirectory(bench)
endif()
