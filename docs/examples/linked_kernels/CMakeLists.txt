# A library that carries its own kernels, so that it never compiles.
cmake_minimum_required(VERSION 3.22)
project(linked_kernels LANGUAGES C)

if(NOT TARGET kernkeep::kernkeep)
  find_package(kernkeep 0.1 REQUIRED)
endif()

if(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
  set(levels aarch64)
else()
  set(levels x86-64 x86-64-v3)
endif()

add_library(climate climate.c)
target_link_libraries(climate PRIVATE kernkeep::kernkeep)
kernkeep_add_kernels(climate MANIFEST kernels.toml TARGETS ${levels})

add_executable(report report.c)
target_link_libraries(report PRIVATE climate)
