# Everything here goes through the public API alone.

set(KERNKEEP_TEST_KERNELS "${CMAKE_CURRENT_BINARY_DIR}/kernels" CACHE PATH
    "The kernel cache of the reduction tests, which several build trees may share")

add_library(kernkeep_oracle STATIC
  oracle/draw.cpp oracle/exact.cpp oracle/field.cpp oracle/formula.cpp oracle/numbers.cpp
  oracle/oracle.cpp oracle/problem.cpp oracle/random.cpp fingerprints.cpp)
kernkeep_host_code(kernkeep_oracle)
if(KERNKEEP_SANITIZE) # Unoptimised, these would take longer than all that they check.
  set_source_files_properties(oracle/exact.cpp oracle/oracle.cpp oracle/problem.cpp
    PROPERTIES COMPILE_OPTIONS -O1)
endif()
target_link_libraries(kernkeep_oracle PUBLIC kernkeep kernkeep_test_support fmt::fmt)

add_library(kernkeep_checks STATIC checks.cpp)
kernkeep_host_code(kernkeep_checks)
target_compile_definitions(kernkeep_checks PRIVATE KERNKEEP_TEST_KERNELS="${KERNKEEP_TEST_KERNELS}")
target_link_libraries(kernkeep_checks PUBLIC kernkeep_oracle GTest::gmock)

kernkeep_test(reduce LINK kernkeep_checks TBB::tbb SOURCES
  arguments_test.cpp arithmetic_test.cpp data_test.cpp execution_test.cpp property_test.cpp
  user_code_test.cpp plans_test.cpp shortcuts_test.cpp reducer_options_test.cpp)
kernkeep_test(reduce_guest LINK kernkeep_checks TBB::tbb LABEL reduce SOURCES
  floating_point_test.cpp loading_test.cpp small_stack_test.cpp)
# A program of its own, since it pretends to have 16 CPUs.
kernkeep_test(reduce_threads LINK kernkeep_checks TBB::tbb LABEL reduce SOURCES thread_limits_test.cpp)
kernkeep_test(reduce_numbers LINK kernkeep_checks LABEL reduce SOURCES
  fill_values_test.cpp selection_test.cpp sizes_test.cpp weights_test.cpp)
kernkeep_test(reduce_exact LINK kernkeep_checks LABEL reduce SOURCES exact_test.cpp)
kernkeep_test(reduce_windows LINK kernkeep_checks LABEL reduce SOURCES windows_test.cpp)
kernkeep_test(reduce_groups LINK kernkeep_checks LABEL reduce SOURCES
  entry_weights_test.cpp labels_test.cpp)
kernkeep_test(reduce_domains LINK kernkeep_checks LABEL reduce SOURCES
  domains_test.cpp missing_test.cpp states_test.cpp)
kernkeep_test(reduce_races LINK kernkeep_checks SOURCES races_test.cpp LABEL threads)

find_program(KERNKEEP_VALGRIND valgrind)
if(KERNKEEP_VALGRIND AND NOT KERNKEEP_SANITIZE)
  add_test(NAME helgrind.reduce COMMAND "${KERNKEEP_VALGRIND}" -q --tool=helgrind --error-exitcode=1
    "--suppressions=${PROJECT_SOURCE_DIR}/tests/support/glibc.supp" $<TARGET_FILE:test_reduce_races>)
  # glibc hands the stacks of finished threads to new ones under a lock that Helgrind cannot see.
  set_tests_properties(helgrind.reduce PROPERTIES LABELS helgrind TIMEOUT 900
    ENVIRONMENT GLIBC_TUNABLES=glibc.pthread.stack_cache_size=0)
  kernkeep_label(helgrind test_reduce_races)
elseif(NOT KERNKEEP_SANITIZE)
  kernkeep_left_out(helgrind reduce "valgrind is not installed")
endif()

find_package(OpenMP COMPONENTS CXX)
if(OpenMP_CXX_FOUND)
  add_executable(example_openmp "${PROJECT_SOURCE_DIR}/docs/examples/openmp.cpp")
  kernkeep_host_code(example_openmp)
  target_link_libraries(example_openmp PRIVATE kernkeep OpenMP::OpenMP_CXX)
  add_test(NAME example.openmp COMMAND example_openmp)
  set_tests_properties(example.openmp PROPERTIES
    LABELS install PASS_REGULAR_EXPRESSION "^mean 2000000\\.0\n$"
    ENVIRONMENT "OMP_NUM_THREADS=3;KERNKEEP_CACHE_DIR=${KERNKEEP_TEST_KERNELS}")
  kernkeep_label(install example_openmp)
else()
  kernkeep_left_out(install openmp "the compiler has no OpenMP")
endif()

add_subdirectory(aarch64)
