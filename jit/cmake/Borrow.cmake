# Run at build time. Links DESTINATION to the already built WORKER, if that has the identity on the
# last line of the file EXPECTED.
file(STRINGS "${EXPECTED}" lines)
list(GET lines -1 expected)
execute_process(COMMAND "${WORKER}" --toolchain OUTPUT_VARIABLE found OUTPUT_STRIP_TRAILING_WHITESPACE)
if(NOT found STREQUAL expected)
  message(FATAL_ERROR "KERNKEEP_WORKER (${WORKER}) was not built from these sources and this LLVM. "
    "Rebuild it first.\nIt has: ${found}\nWanted: ${expected}")
endif()
get_filename_component(directory "${DESTINATION}" DIRECTORY)
file(MAKE_DIRECTORY "${directory}")
file(CREATE_LINK "${WORKER}" "${DESTINATION}" SYMBOLIC)
