# Run at build time. Has MAKER precompile PRELUDES, which are separated by commas, and writes
# FUNCTION.cpp, which puts the results into the worker. INPUTS may name a file that sets kernel_files.
include("${CMAKE_CURRENT_LIST_DIR}/Embed.cmake")
if(INPUTS)
  include("${INPUTS}")
endif()

set(directory "${CMAKE_BINARY_DIR}/${FUNCTION}")
file(REMOVE_RECURSE "${directory}")
file(MAKE_DIRECTORY "${directory}")
string(REPLACE "," ";" preludes "${PRELUDES}")
execute_process(COMMAND "${MAKER}" ${preludes} ${kernel_files}
  WORKING_DIRECTORY "${directory}" COMMAND_ERROR_IS_FATAL ANY)
file(GLOB names RELATIVE "${directory}" "${directory}/*")
kernkeep_embed(files /preludes "${directory}" ${names})
kernkeep_write_embedding(${FUNCTION} files)
