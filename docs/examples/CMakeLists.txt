# A project of its own, which uses an installed kernkeep:
#   cmake -S docs/examples -B examples -DCMAKE_PREFIX_PATH=<prefix> && cmake --build examples
cmake_minimum_required(VERSION 3.22)
project(kernkeep_examples LANGUAGES C CXX)

include(CheckLanguage)
check_language(Fortran)
if(CMAKE_Fortran_COMPILER)
  enable_language(Fortran)
endif()

find_package(kernkeep 0.1 REQUIRED OPTIONAL_COMPONENTS fortran mpi)

add_executable(reduce_cpp reduce.cpp)
target_link_libraries(reduce_cpp PRIVATE kernkeep::kernkeep)

add_executable(own_kernel own_kernel.cpp)
target_link_libraries(own_kernel PRIVATE kernkeep::kernkeep)

add_executable(reduce_c reduce.c)
target_link_libraries(reduce_c PRIVATE kernkeep::kernkeep)

if(kernkeep_fortran_FOUND)
  add_executable(reduce_fortran reduce.f90)
  target_link_libraries(reduce_fortran PRIVATE kernkeep::fortran)
endif()

if(kernkeep_mpi_FOUND)
  add_executable(reduce_mpi mpi.cpp)
  target_link_libraries(reduce_mpi PRIVATE kernkeep::mpi)
endif()

if(TARGET kernkeep::mpi_fortran)
  find_package(MPI REQUIRED COMPONENTS Fortran)
  add_executable(ocean ocean.f90)
  target_link_libraries(ocean PRIVATE kernkeep::mpi_fortran MPI::MPI_Fortran)
  target_compile_options(ocean PRIVATE $<$<Fortran_COMPILER_ID:GNU>:-ffpe-trap=invalid,zero,overflow>)
endif()

find_package(OpenMP COMPONENTS CXX)
if(OpenMP_CXX_FOUND)
  add_executable(reduce_openmp openmp.cpp)
  target_link_libraries(reduce_openmp PRIVATE kernkeep::kernkeep OpenMP::OpenMP_CXX)
endif()
