# The real Numba, served. build/venv-old-numba holds requirements-old.txt, if tools/check has made it.
find_package(Python REQUIRED COMPONENTS Interpreter)
set(KERNKEEP_TEST_PYTHON "${Python_EXECUTABLE}")
set(package "PYTHONPATH=${PROJECT_BINARY_DIR}/python")

kernkeep_label(numba kernkeep_python kernkeep_command)
file(GLOB files CONFIGURE_DEPENDS test_*.py)
kernkeep_pytest(numba FILES ${files} ENVIRONMENT "${package}")

add_test(NAME numba.old WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
  COMMAND "${PROJECT_SOURCE_DIR}/tests/support/full_only" "${PROJECT_SOURCE_DIR}/build/venv-old-numba/bin/python"
    -B -m pytest -q -rsfE --tb=short -p no:cacheprovider)
set_tests_properties(numba.old PROPERTIES LABELS numba SKIP_RETURN_CODE 77 ENVIRONMENT "${package}")
set_tests_properties(numba.old numba.test_numbas_own_tests PROPERTIES TIMEOUT 14400)
