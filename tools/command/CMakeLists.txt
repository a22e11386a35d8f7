find_package(CLI11 REQUIRED)
find_path(KERNKEEP_TOML_INCLUDE_DIR toml++/toml.h REQUIRED)

# So that its headers are "command/file.hpp", like those of a layer.
add_library(kernkeep_command_headers INTERFACE)
target_include_directories(kernkeep_command_headers INTERFACE "${CMAKE_CURRENT_SOURCE_DIR}/..")

add_executable(kernkeep_command
  main.cpp command_line.cpp failure.cpp file.cpp notation.cpp table.cpp units.cpp
  reduce.cpp reduce_arguments.cpp reducers.cpp operands.cpp subscript.cpp
  array_text.cpp npy.cpp npy_header.cpp
  precompile.cpp parallel_build.cpp selection.cpp manifest.cpp toml.cpp cache_key.cpp explain.cpp
  bundle_report.cpp cache_report.cpp ls.cpp stats.cpp verify.cpp prune.cpp doctor.cpp diagnosis.cpp)
kernkeep_host_code(kernkeep_command)
kernkeep_precompile(kernkeep_command)
set_target_properties(kernkeep_command PROPERTIES OUTPUT_NAME kernkeep)
# The layers are linked in, not the shared library: the command uses their private parts.
target_link_libraries(kernkeep_command PRIVATE
  kernkeep_command_headers kernkeep_reduce CLI11::CLI11)
target_include_directories(kernkeep_command SYSTEM PRIVATE "${KERNKEEP_TOML_INCLUDE_DIR}")
target_compile_definitions(kernkeep_command PRIVATE KERNKEEP_VERSION="${PROJECT_VERSION}")

include(../cmake/AddKernels.cmake)
if(KERNKEEP_JIT)
  set_property(GLOBAL PROPERTY KERNKEEP_OWN_COMMAND kernkeep_command)
endif()
