# A compiled module suits only the compiler that made it, so each project builds its own.

# Makes kernkeep::NAME from one source, and links it to the rest of the arguments.
function(_kernkeep_fortran_library name source)
  if(TARGET kernkeep::${name})
    return()
  endif()
  set(target kernkeep_${name})
  set(modules "${CMAKE_CURRENT_BINARY_DIR}/${target}")
  add_library(${target} STATIC EXCLUDE_FROM_ALL "${source}")
  add_library(kernkeep::${name} ALIAS ${target})
  # With Ninja, CMake misses a change to an included file.
  get_filename_component(directory "${source}" DIRECTORY)
  file(GLOB included "${directory}/*.inc")
  set_property(SOURCE "${source}" PROPERTY OBJECT_DEPENDS ${included})
  set_target_properties(${target} PROPERTIES
    Fortran_MODULE_DIRECTORY "${modules}" Fortran_FORMAT FREE POSITION_INDEPENDENT_CODE ON)
  target_include_directories(${target} PUBLIC "$<BUILD_INTERFACE:${modules}>")
  target_link_libraries(${target} PUBLIC ${ARGN})
endfunction()

# Makes kernkeep::fortran from the sources in `directory`.
function(kernkeep_fortran_module directory)
  _kernkeep_fortran_library(fortran "${directory}/kernkeep.f90" kernkeep::kernkeep)
endfunction()

# Makes kernkeep::mpi_fortran, after kernkeep::fortran and kernkeep::mpi.
function(kernkeep_mpi_fortran_module directory)
  _kernkeep_fortran_library(mpi_fortran "${directory}/kernkeep_mpi.f90" kernkeep::fortran kernkeep::mpi)
endfunction()
