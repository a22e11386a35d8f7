# The real JITs, each in an environment of its own that tools/check puts in build/jits.
if(NOT TARGET kernkeep_python)
  kernkeep_left_out(jits all "KERNKEEP_PYTHON is off")
  return()
endif()
find_package(Python REQUIRED COMPONENTS Interpreter)
set(KERNKEEP_TEST_PYTHON "${Python_EXECUTABLE}")

kernkeep_label(jits kernkeep_python kernkeep_command)
file(GLOB files CONFIGURE_DEPENDS test_*.py)
kernkeep_pytest(jits FILES ${files} ENVIRONMENT "KERNKEEP_TEST_BUILD=${PROJECT_BINARY_DIR}")
set_tests_properties(jits.test_torch PROPERTIES TIMEOUT 3600)
