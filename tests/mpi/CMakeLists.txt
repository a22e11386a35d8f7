if(NOT TARGET kernkeep_mpi)
  kernkeep_left_out(mpi all "kernkeep was built without MPI")
  return()
endif()

kernkeep_test(mpi_scale SOURCES scale_test.cpp LINK kernkeep_mpi_objects LABEL mpi)
target_include_directories(test_mpi_scale PRIVATE "${PROJECT_SOURCE_DIR}/runtime/mpi")

add_executable(test_mpi main.cpp allocation.cpp c_test.cpp failure_test.cpp placement_test.cpp
  prepare_test.cpp reduce_test.cpp stored_entries_test.cpp)
kernkeep_host_code(test_mpi)
target_link_libraries(test_mpi PRIVATE kernkeep_mpi_objects kernkeep_test_support GTest::gmock)

add_executable(example_mpi "${PROJECT_SOURCE_DIR}/docs/examples/mpi.cpp")
kernkeep_host_code(example_mpi)
target_link_libraries(example_mpi PRIVATE kernkeep::mpi)

add_executable(test_mpi_ocean ocean.cpp)
kernkeep_host_code(test_mpi_ocean)
target_link_libraries(test_mpi_ocean PRIVATE kernkeep::mpi)

kernkeep_label(mpi test_mpi test_mpi_ocean example_mpi)

function(mpi_test name ranks)
  add_test(NAME mpi.${name}
    COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/launch" "${MPIEXEC_EXECUTABLE}" ${ranks} ${ARGN})
  set_tests_properties(mpi.${name} PROPERTIES LABELS mpi TIMEOUT 300 PROCESSORS 2)
endfunction()

# Starting MPI is slow, so one launch runs every test. Seven ranks make a tree that is uneven and
# has ranks that only pass messages on.
mpi_test(seven_ranks 7 $<TARGET_FILE:test_mpi> --gtest_color=no)
mpi_test(example 3 $<TARGET_FILE:example_mpi>)
set_tests_properties(mpi.example PROPERTIES
  PASS_REGULAR_EXPRESSION "mean 1499.5, largest at 2999, answer 42; 2 compiles in all"
  FAIL_REGULAR_EXPRESSION "Sanitizer|runtime error")

set(mpiexec "TEST_MPIEXEC=${MPIEXEC_EXECUTABLE}")
kernkeep_pytest(mpi FILES test_ocean.py ENVIRONMENT "${mpiexec}" "TEST_OCEAN=$<TARGET_FILE:test_mpi_ocean>")

# Neither Fortran nor Python is tested under the sanitizers, where the label mpi mostly runs.
if(TARGET example_ocean)
  kernkeep_label(mpi test_fortran_ranks example_ocean)
  kernkeep_label(install test_fortran_ranks example_ocean)
  kernkeep_pytest(mpi FILES test_fortran.py ENVIRONMENT "${mpiexec}"
    "TEST_FORTRAN=$<TARGET_FILE:test_fortran_ranks>" "TEST_EXAMPLE=$<TARGET_FILE:example_ocean>")
  set_property(TEST mpi.test_fortran APPEND PROPERTY LABELS install)
endif()
if(TARGET kernkeep_python AND NOT KERNKEEP_SANITIZE)
  find_package(Python REQUIRED COMPONENTS Interpreter)
  set(KERNKEEP_TEST_PYTHON "${Python_EXECUTABLE}")
  kernkeep_pytest(python FILES test_python.py
    ENVIRONMENT "${mpiexec}" "PYTHONPATH=${PROJECT_BINARY_DIR}/python")
endif()
