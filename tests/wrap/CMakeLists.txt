set(programs "TEST_PROGRAMS=${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
kernkeep_label(wrap kernkeep_command)
kernkeep_pytest(wrap ENVIRONMENT ${programs}
  FILES test_like_gcc.py test_differential.py test_nvcc.py test_built_in.py)
# These run under the sanitizers, with the rest of the command's tests.
kernkeep_pytest(cli ENVIRONMENT ${programs} FILES test_wrapper.py)
