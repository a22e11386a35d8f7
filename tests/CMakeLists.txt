find_package(GTest REQUIRED)
include(GoogleTest)

add_subdirectory(support)

# kernkeep_label(<label> <target>...)
#
# Says that the tests with this CTest label run these targets. `tests-<label>` then builds them, so
# that tools/check builds only what each stage needs. Its --help lists the labels.
function(kernkeep_label label)
  if(NOT TARGET tests-${label})
    add_custom_target(tests-${label})
  endif()
  add_dependencies(tests-${label} ${ARGN})
endfunction()

# kernkeep_left_out(<label> <name> <reason>)
#
# Stands in for tests that cannot be built here, so that they show as skipped and do not vanish.
function(kernkeep_left_out label name reason)
  if(NOT TARGET tests-${label})
    add_custom_target(tests-${label})
  endif()
  add_test(NAME ${label}.${name} COMMAND sh -c [[echo "skipped: $0"; exit 77]] "${reason}")
  set_tests_properties(${label}.${name} PROPERTIES LABELS ${label} SKIP_RETURN_CODE 77)
endfunction()

# The first Python that has NumPy and pytest.
if(NOT KERNKEEP_TEST_PYTHON)
  foreach(python ${Python_EXECUTABLE} "${PROJECT_SOURCE_DIR}/build/venv/bin/python" python3 /usr/bin/python3)
    execute_process(COMMAND "${python}" -c "import numpy, pytest" RESULT_VARIABLE status ERROR_QUIET)
    if(status EQUAL 0)
      set(KERNKEEP_TEST_PYTHON "${python}" CACHE STRING "The Python that runs pytest" FORCE)
      break()
    endif()
  endforeach()
endif()

# kernkeep_pytest(<label> FILES <file>... [ENVIRONMENT <name>=<value>...])
#
# One CTest test for each pytest file.
function(kernkeep_pytest label)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "FILES;ENVIRONMENT")
  foreach(file IN LISTS arg_FILES)
    get_filename_component(name "${file}" NAME_WE)
    if(NOT KERNKEEP_TEST_PYTHON)
      kernkeep_left_out(${label} ${name} "no Python here has NumPy and pytest")
      continue()
    endif()
    add_test(NAME ${label}.${name} WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
      COMMAND "${KERNKEEP_TEST_PYTHON}" -B -m pytest -q -rsfE --tb=short -p no:cacheprovider "${file}")
    set_tests_properties(${label}.${name} PROPERTIES
      LABELS ${label} TIMEOUT 900 ENVIRONMENT "${arg_ENVIRONMENT}")
  endforeach()
endfunction()

# kernkeep_test(<name> SOURCES <file>... LINK <target>... [LABEL <label>])
#
# One GoogleTest program, test_<name>. CTest lists each of its tests under the label <name>.
function(kernkeep_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "LABEL" "SOURCES;LINK")
  if(NOT arg_LABEL)
    set(arg_LABEL ${name})
  endif()
  add_executable(test_${name} ${arg_SOURCES})
  kernkeep_host_code(test_${name})
  kernkeep_precompile(test_${name} filesystem gmock/gmock.h)
  # Optimising GoogleTest's macros takes far longer than it saves. What they test stays optimised.
  target_compile_options(test_${name} PRIVATE $<$<CONFIG:Release>:-Og>)
  target_link_libraries(test_${name} PRIVATE
    ${arg_LINK} kernkeep_test_support GTest::gmock GTest::gtest_main)
  kernkeep_label(${arg_LABEL} test_${name})
  gtest_discover_tests(test_${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
    PROPERTIES LABELS ${arg_LABEL} TIMEOUT 900)
endfunction()

add_subdirectory(cachekey)
add_subdirectory(os)
add_subdirectory(store)
add_subdirectory(jit)
add_subdirectory(resolve)
add_subdirectory(reduce)
add_subdirectory(bundle)
add_subdirectory(released)
add_subdirectory(c)
add_subdirectory(fortran)
add_subdirectory(install)
add_subdirectory(wheel)
add_subdirectory(cli)
add_subdirectory(wrap)
add_subdirectory(generators)
add_subdirectory(jits)
add_subdirectory(mpi)
add_subdirectory(nfs)
add_subdirectory(remote)
add_subdirectory(fuzz)
if(TARGET kernkeep_python)
  add_subdirectory(python)
  add_subdirectory(numba)
else()
  kernkeep_left_out(python package "KERNKEEP_PYTHON is off")
  kernkeep_left_out(numba package "KERNKEEP_PYTHON is off")
endif()
