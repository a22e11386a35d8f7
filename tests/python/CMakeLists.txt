# Only the interpreter that the package was built for can import it.
find_package(Python REQUIRED COMPONENTS Interpreter)
set(KERNKEEP_TEST_PYTHON "${Python_EXECUTABLE}")

kernkeep_label(python kernkeep_python kernkeep_command)
kernkeep_label(install kernkeep_python kernkeep_command)

file(GLOB files CONFIGURE_DEPENDS test_*.py)
list(FILTER files EXCLUDE REGEX test_install.py)
set(kernels "KERNKEEP_TEST_KERNELS=${KERNKEEP_TEST_KERNELS}")
kernkeep_pytest(python FILES ${files} ENVIRONMENT "${kernels}" "PYTHONPATH=${PROJECT_BINARY_DIR}/python")
kernkeep_pytest(install FILES test_install.py
  ENVIRONMENT "${kernels}" "KERNKEEP_TEST_BUILD=${PROJECT_BINARY_DIR}" "KERNKEEP_TEST_CMAKE=${CMAKE_COMMAND}")
set_tests_properties(install.test_install PROPERTIES TIMEOUT 3600)
