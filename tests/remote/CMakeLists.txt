if(NOT KERNKEEP_REMOTE)
  kernkeep_left_out(remote helper "KERNKEEP_REMOTE is off")
  return()
endif()

kernkeep_test(remote_settings LABEL remote SOURCES settings_test.cpp LINK kernkeep_remote)

if(NOT TARGET kernkeep_python)
  kernkeep_left_out(remote servers "KERNKEEP_PYTHON is off")
  return()
endif()

# Every file in one test, so that SeaweedFS starts once.
find_package(Python REQUIRED COMPONENTS Interpreter)
kernkeep_label(remote kernkeep_python kernkeep_command)
add_test(NAME remote.servers WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
  COMMAND "${Python_EXECUTABLE}" -B -m pytest -q -rsfE --tb=short -p no:cacheprovider)
set_tests_properties(remote.servers PROPERTIES LABELS remote TIMEOUT 1800 ENVIRONMENT
  "PYTHONPATH=${PROJECT_BINARY_DIR}/python;KERNKEEP_TEST_COMMAND=${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/kernkeep")
