# What the worker holds for reductions. jit/cmake/Toolchain.cmake reads this file, and says what it sets.
set(here "${CMAKE_CURRENT_LIST_DIR}")
get_filename_component(directory "${here}/../../kernels" ABSOLUTE)
file(GLOB_RECURSE kernels CONFIGURE_DEPENDS RELATIVE "${directory}" "${directory}/*.hpp")
kernkeep_embed(profile_files /include/kernkeep/kernels "${directory}" ${kernels})
kernkeep_embed(profile_files /include/kernkeep "${CMAKE_CURRENT_BINARY_DIR}" reduction)
kernkeep_embed(profile_files /include "${here}" reducer.inc reduction.inc)

list(TRANSFORM kernels PREPEND "${directory}/")
add_custom_command(OUTPUT reduction DEPENDS "${here}/../Vocabulary.cmake" ${kernels}
  COMMAND "${CMAKE_COMMAND}" "-DKERNELS=${directory}" -DOUTPUT=reduction -P "${here}/../Vocabulary.cmake"
  VERBATIM)

set(profiles_source "${here}/profiles.cpp")
set(profiles_include_root "${PROJECT_BINARY_DIR}/layers/resolve")
set(profiles reducer reduction)
set(reducer_inputs "${here}/reducer.inc")
set(reduction_inputs "${here}/reduction.inc" "${here}/../Vocabulary.cmake" ${kernels})
