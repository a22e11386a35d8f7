# Makes kernkeep::fortran from the sources in `directory`. A compiled module suits only the compiler
# that made it, so each project builds its own.
function(kernkeep_fortran_module directory)
  if(TARGET kernkeep::fortran)
    return()
  endif()
  set(modules "${CMAKE_CURRENT_BINARY_DIR}/kernkeep_fortran")
  add_library(kernkeep_fortran STATIC EXCLUDE_FROM_ALL "${directory}/kernkeep.f90")
  add_library(kernkeep::fortran ALIAS kernkeep_fortran)
  # With Ninja, CMake misses a change to an included file.
  file(GLOB included "${directory}/*.inc")
  set_property(SOURCE "${directory}/kernkeep.f90" PROPERTY OBJECT_DEPENDS ${included})
  set_target_properties(kernkeep_fortran PROPERTIES
    Fortran_MODULE_DIRECTORY "${modules}" Fortran_FORMAT FREE POSITION_INDEPENDENT_CODE ON)
  target_include_directories(kernkeep_fortran PUBLIC "$<BUILD_INTERFACE:${modules}>")
  target_link_libraries(kernkeep_fortran PUBLIC kernkeep::kernkeep)
endfunction()

# Makes kernkeep::mpi_fortran in the same way, after kernkeep::fortran and kernkeep::mpi.
function(kernkeep_mpi_fortran_module directory)
  if(TARGET kernkeep::mpi_fortran)
    return()
  endif()
  set(modules "${CMAKE_CURRENT_BINARY_DIR}/kernkeep_mpi_fortran")
  add_library(kernkeep_mpi_fortran STATIC EXCLUDE_FROM_ALL "${directory}/kernkeep_mpi.f90")
  add_library(kernkeep::mpi_fortran ALIAS kernkeep_mpi_fortran)
  set_target_properties(kernkeep_mpi_fortran PROPERTIES
    Fortran_MODULE_DIRECTORY "${modules}" Fortran_FORMAT FREE POSITION_INDEPENDENT_CODE ON)
  target_include_directories(kernkeep_mpi_fortran PUBLIC "$<BUILD_INTERFACE:${modules}>")
  target_link_libraries(kernkeep_mpi_fortran PUBLIC kernkeep::fortran kernkeep::mpi)
endfunction()
