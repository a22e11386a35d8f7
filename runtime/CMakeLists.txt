# The library that users link: the objects of every layer, with only the public names exported.
get_property(layers GLOBAL PROPERTY KERNKEEP_LAYERS)
get_property(libraries GLOBAL PROPERTY KERNKEEP_LIBRARIES)
list(TRANSFORM layers REPLACE ".+" "$<TARGET_OBJECTS:\\0>" OUTPUT_VARIABLE objects)
# As a flag, because CMake cannot look for Threads in a project that has only Fortran.
list(TRANSFORM libraries REPLACE "^Threads::Threads$" "-pthread")
list(REMOVE_DUPLICATES libraries)

add_library(kernkeep ${objects})
add_library(kernkeep::kernkeep ALIAS kernkeep)
kernkeep_host_code(kernkeep)
kernkeep_public_library(kernkeep)
target_include_directories(kernkeep PUBLIC
  "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>"
  "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
target_link_libraries(kernkeep PRIVATE fmt::fmt ${libraries})

if(NOT BUILD_SHARED_LIBS)
  # For programs in C and Fortran, whose linkers leave the C++ runtime out.
  set(cxx_runtime ${CMAKE_CXX_IMPLICIT_LINK_LIBRARIES})
  list(FILTER cxx_runtime INCLUDE REGEX "^(stdc\\+\\+|c\\+\\+.*|m)$")
  target_link_libraries(kernkeep PRIVATE ${cxx_runtime})
  # Linked into a program, the library cannot tell where it came from. The run path tells it.
  target_link_options(kernkeep INTERFACE
    "$<BUILD_INTERFACE:LINKER:-rpath,${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_LIBEXECDIR}/kernkeep>")
endif()

include(bindings/fortran/FortranModule.cmake)
if(CMAKE_Fortran_COMPILER_LOADED)
  kernkeep_fortran_module("${CMAKE_CURRENT_SOURCE_DIR}/bindings/fortran")
endif()
