find_package(CLI11 REQUIRED)
find_package(nlohmann_json 3.9 REQUIRED)
find_path(KERNKEEP_TOML_INCLUDE_DIR toml++/toml.h REQUIRED)

# So that its headers are "command/cli/file.hpp", like those of a layer.
add_library(kernkeep_command_headers INTERFACE)
target_include_directories(kernkeep_command_headers INTERFACE "${CMAKE_CURRENT_SOURCE_DIR}/..")

add_executable(kernkeep_command
  main.cpp
  cli/command_line.cpp cli/escapes.cpp cli/failure.cpp cli/file.cpp cli/json.cpp
  cli/notation.cpp cli/table.cpp cli/units.cpp
  wrap/cached_compile.cpp wrap/child.cpp wrap/dry_run.cpp wrap/elf.cpp wrap/files.cpp
  wrap/identity.cpp wrap/plan.cpp wrap/plan_gcc.cpp wrap/plan_nvcc.cpp wrap/preprocessed.cpp
  wrap/program_digest.cpp wrap/renaming.cpp wrap/result.cpp wrap/role.cpp wrap/words.cpp
  wrap/wrapper.cpp wrap/other_targets.cpp wrap/old_recipes.cpp
  run/compilers.cpp run/jits.cpp run/relay.cpp run/run.cpp
  npy/descr.cpp npy/npy.cpp npy/npy_header.cpp
  reduce/array_text.cpp reduce/operands.cpp reduce/operation_list.cpp reduce/reduce.cpp
  reduce/reduce_arguments.cpp reduce/reducer_probe.cpp reduce/reducers.cpp reduce/subscript.cpp
  bundle/bundle_report.cpp bundle/cache_key.cpp bundle/depfile.cpp bundle/manifest.cpp
  bundle/parallel_build.cpp bundle/precompile.cpp bundle/print_manifest.cpp bundle/selection.cpp
  bundle/stored.cpp bundle/toml.cpp
  cache/cache_report.cpp cache/diagnosis.cpp cache/doctor.cpp cache/explain.cpp cache/ls.cpp
  cache/prune.cpp cache/stats.cpp cache/usage_report.cpp cache/verify.cpp
  remote/copying.cpp remote/keygen.cpp remote/pull.cpp remote/push.cpp remote/remote_report.cpp
  remote/remotes.cpp remote/sign.cpp)
kernkeep_host_code(kernkeep_command)
kernkeep_precompile(kernkeep_command)
set_target_properties(kernkeep_command PROPERTIES OUTPUT_NAME kernkeep)
# The layers are linked in, not the shared library: the command uses their private parts.
target_link_libraries(kernkeep_command PRIVATE
  kernkeep_command_headers kernkeep_reduce CLI11::CLI11 nlohmann_json::nlohmann_json)
target_include_directories(kernkeep_command SYSTEM PRIVATE "${KERNKEEP_TOML_INCLUDE_DIR}")
target_compile_definitions(kernkeep_command PRIVATE KERNKEEP_VERSION="${PROJECT_VERSION}")

# The command knows these by its name.
foreach(name kernkeep-wrap kernkeep-cc kernkeep-c++)
  file(MAKE_DIRECTORY "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
  file(CREATE_LINK kernkeep "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${name}" SYMBOLIC)
endforeach()

include(../cmake/AddKernels.cmake)
if(KERNKEEP_JIT)
  set_property(GLOBAL PROPERTY KERNKEEP_OWN_COMMAND kernkeep_command)
endif()
