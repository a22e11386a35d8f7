# Gives a library that users link its soname and its list of exports.
function(kernkeep_public_library target)
  set_target_properties(${target} PROPERTIES
    LINKER_LANGUAGE CXX POSITION_INDEPENDENT_CODE ON
    SOVERSION 2) # Layouts are not frozen, so each release raises it.
  if(NOT BUILD_SHARED_LIBS)
    return()
  endif()
  set(exports "${PROJECT_SOURCE_DIR}/runtime/exports.map")
  set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS "${exports}")
  # nodelete: its fork handlers and threads must outlive a dlclose.
  target_link_options(${target} PRIVATE
    "LINKER:--version-script=${exports}" LINKER:-z,nodelete)
endfunction()
