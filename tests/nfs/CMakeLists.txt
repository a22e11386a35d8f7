add_executable(test_nfs nfs_test.cpp)
kernkeep_host_code(test_nfs)
target_link_libraries(test_nfs PRIVATE
  kernkeep_resolve kernkeep_test_support GTest::gmock GTest::gtest_main)
kernkeep_label(nfs test_nfs)

# One guest for each version, since a boot costs more than most tests. It needs both its cores.
foreach(version 3 4.2)
  add_test(NAME nfs.v${version}
    COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/run" ${version} $<TARGET_FILE:test_nfs>)
  set_tests_properties(nfs.v${version} PROPERTIES
    LABELS nfs PROCESSORS 2 SKIP_RETURN_CODE 77 TIMEOUT 1500)
endforeach()

# Four clients share entries, and a fifth deletes them. Under emulation, importing Triton alone takes
# about a minute, so only the full form runs it.
if(TARGET kernkeep_python)
  find_package(Python REQUIRED COMPONENTS Interpreter)
  kernkeep_label(nfs kernkeep_python kernkeep_command)
  add_test(NAME nfs.triton COMMAND sh -c [[
    [ -z "$KERNKEEP_TEST_FULL" ] || exec "$@"
    echo "skipped: Triton in the NFS lab is left to the full form" && exit 77]] sh
    "${CMAKE_CURRENT_SOURCE_DIR}/run" 4.2
    "${Python_EXECUTABLE}" -B "${CMAKE_CURRENT_SOURCE_DIR}/triton_clients.py")
  set_tests_properties(nfs.triton PROPERTIES LABELS nfs PROCESSORS 2 SKIP_RETURN_CODE 77 TIMEOUT 1500
    ENVIRONMENT "KERNKEEP_NFS_CLIENTS=5;PYTHONPATH=${PROJECT_BINARY_DIR}/python")
else()
  kernkeep_left_out(nfs triton "KERNKEEP_PYTHON is off")
endif()
