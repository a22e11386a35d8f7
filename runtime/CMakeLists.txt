# The library that users link: the objects of every layer, with only the public names exported.
get_property(layers GLOBAL PROPERTY KERNKEEP_LAYERS)
get_property(libraries GLOBAL PROPERTY KERNKEEP_LIBRARIES)
list(TRANSFORM layers REPLACE ".+" "$<TARGET_OBJECTS:\\0>" OUTPUT_VARIABLE objects)

add_library(kernkeep ${objects})
add_library(kernkeep::kernkeep ALIAS kernkeep)
kernkeep_host_code(kernkeep)
set_target_properties(kernkeep PROPERTIES
  LINKER_LANGUAGE CXX VERSION ${PROJECT_VERSION} SOVERSION 1)
target_include_directories(kernkeep PUBLIC
  "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>"
  "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
target_link_libraries(kernkeep PRIVATE fmt::fmt ${libraries})
install(TARGETS kernkeep)
