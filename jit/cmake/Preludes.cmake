# Run at build time. Has MAKER precompile the prelude of reducers for each Target, and writes
# prelude_files.cpp, which puts the results into the worker.
include("${CMAKE_CURRENT_LIST_DIR}/Embed.cmake")

set(directory "${CMAKE_BINARY_DIR}/preludes")
file(REMOVE_RECURSE "${directory}")
file(MAKE_DIRECTORY "${directory}")
execute_process(COMMAND "${MAKER}" WORKING_DIRECTORY "${directory}" COMMAND_ERROR_IS_FATAL ANY)
file(GLOB names RELATIVE "${directory}" "${directory}/*")
kernkeep_embed(files /preludes "${directory}" ${names})
kernkeep_write_embedding(prelude_files files)
