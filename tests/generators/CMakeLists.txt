set(KERNKEEP_TEST_GENERATORS "${PROJECT_SOURCE_DIR}/build/venv-generators/bin/python"
  CACHE FILEPATH "A Python with the packages of bench/generators/requirements.txt")

kernkeep_label(generators kernkeep_command)
kernkeep_pytest(generators FILES test_devito.py test_libraries.py test_tools.py
  ENVIRONMENT "TEST_PROGRAMS=${CMAKE_RUNTIME_OUTPUT_DIRECTORY}" "TEST_PYTHON=${KERNKEEP_TEST_GENERATORS}")
