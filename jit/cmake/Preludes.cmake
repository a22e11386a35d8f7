# Run at build time. Has MAKER precompile PRELUDE for each Target, and writes PRELUDE_prelude.cpp,
# which puts the results into the worker. INPUTS names a file that sets profile_files.
include("${CMAKE_CURRENT_LIST_DIR}/Embed.cmake")
include("${INPUTS}")

set(directory "${CMAKE_BINARY_DIR}/${PRELUDE}_prelude")
file(REMOVE_RECURSE "${directory}")
file(MAKE_DIRECTORY "${directory}")
execute_process(COMMAND "${MAKER}" ${PRELUDE} ${profile_files}
  WORKING_DIRECTORY "${directory}" COMMAND_ERROR_IS_FATAL ANY)
file(GLOB names RELATIVE "${directory}" "${directory}/*")
kernkeep_embed(files /preludes "${directory}" ${names})
kernkeep_write_embedding(${PRELUDE}_prelude files)
