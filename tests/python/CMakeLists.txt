# Only the interpreter that the package was built for can import it.
find_package(Python REQUIRED COMPONENTS Interpreter)
set(KERNKEEP_TEST_PYTHON "${Python_EXECUTABLE}")

set(kernels "KERNKEEP_TEST_KERNELS=${KERNKEEP_TEST_KERNELS}")
set(package "PYTHONPATH=${PROJECT_BINARY_DIR}/python")

if(KERNKEEP_SANITIZE MATCHES address)
  # Python is not built with the sanitizer, so its run-time has to be loaded first. CPython frees
  # little at exit, and its own allocator would hide the misuse of an object.
  set(runtime libasan.so)
  if(CMAKE_CXX_COMPILER_ID STREQUAL Clang)
    set(runtime libclang_rt.asan-${CMAKE_SYSTEM_PROCESSOR}.so)
  endif()
  execute_process(COMMAND "${CMAKE_CXX_COMPILER}" -print-file-name=${runtime}
    OUTPUT_VARIABLE runtime OUTPUT_STRIP_TRAILING_WHITESPACE)
  kernkeep_label(python-asan kernkeep_python)
  kernkeep_pytest(python-asan FILES test_arguments.py test_extension.py test_groups.py
    ENVIRONMENT "${kernels}" "${package}" "LD_PRELOAD=${runtime}:libstdc++.so.6"
      ASAN_OPTIONS=detect_leaks=0 PYTHONMALLOC=malloc PYTEST_ADDOPTS=--capture=sys)
  return()
endif()

kernkeep_label(python kernkeep_python kernkeep_command)
kernkeep_label(install kernkeep_python kernkeep_command)

file(GLOB files CONFIGURE_DEPENDS test_*.py)
list(FILTER files EXCLUDE REGEX test_install.py)
kernkeep_pytest(python FILES ${files} ENVIRONMENT "${kernels}" "${package}")
kernkeep_pytest(install FILES test_install.py
  ENVIRONMENT "${kernels}" "KERNKEEP_TEST_BUILD=${PROJECT_BINARY_DIR}" "KERNKEEP_TEST_CMAKE=${CMAKE_COMMAND}")
set_tests_properties(install.test_install PROPERTIES TIMEOUT 3600)
