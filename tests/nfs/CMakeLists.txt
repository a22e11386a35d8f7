add_executable(test_nfs nfs_test.cpp)
kernkeep_host_code(test_nfs)
target_link_libraries(test_nfs PRIVATE
  kernkeep_resolve kernkeep_test_support GTest::gmock GTest::gtest_main)
kernkeep_label(nfs test_nfs)

# One guest for each version, since a boot costs more than most tests. It needs both its cores.
# The short form takes version 3, which promises least.
set(lab "${CMAKE_CURRENT_SOURCE_DIR}/run")
set(full_only "${PROJECT_SOURCE_DIR}/tests/support/full_only")
add_test(NAME nfs.v3 COMMAND "${lab}" 3 $<TARGET_FILE:test_nfs>)
add_test(NAME nfs.v4.2 COMMAND "${full_only}" "${lab}" 4.2 $<TARGET_FILE:test_nfs>)
set_tests_properties(nfs.v3 nfs.v4.2 PROPERTIES
  LABELS nfs PROCESSORS 2 SKIP_RETURN_CODE 77 TIMEOUT 1500)

kernkeep_label(nfs kernkeep_command)
add_test(NAME nfs.compiler COMMAND "${lab}" 4.2
  "${CMAKE_CURRENT_SOURCE_DIR}/compiler_clients" "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
set_tests_properties(nfs.compiler PROPERTIES LABELS nfs PROCESSORS 2 SKIP_RETURN_CODE 77 TIMEOUT 1500)

# Four clients share entries, and a fifth deletes them. Under emulation, importing Triton alone takes
# about a minute, so only the full form runs it.
if(TARGET kernkeep_python)
  find_package(Python REQUIRED COMPONENTS Interpreter)
  kernkeep_label(nfs kernkeep_python kernkeep_command)
  add_test(NAME nfs.triton COMMAND "${full_only}" "${lab}" 4.2
    "${Python_EXECUTABLE}" -B "${CMAKE_CURRENT_SOURCE_DIR}/triton_clients.py")
  set_tests_properties(nfs.triton PROPERTIES LABELS nfs PROCESSORS 2 SKIP_RETURN_CODE 77 TIMEOUT 1500
    ENVIRONMENT "KERNKEEP_NFS_CLIENTS=5;PYTHONPATH=${PROJECT_BINARY_DIR}/python")
  add_test(NAME nfs.numba COMMAND "${full_only}" "${lab}" 4.2
    "${Python_EXECUTABLE}" -B "${CMAKE_CURRENT_SOURCE_DIR}/numba_clients.py")
  set_tests_properties(nfs.numba PROPERTIES LABELS nfs PROCESSORS 2 SKIP_RETURN_CODE 77 TIMEOUT 1500
    ENVIRONMENT "PYTHONPATH=${PROJECT_BINARY_DIR}/python")
else()
  kernkeep_left_out(nfs triton "KERNKEEP_PYTHON is off")
  kernkeep_left_out(nfs numba "KERNKEEP_PYTHON is off")
endif()
