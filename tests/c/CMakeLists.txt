kernkeep_test(c SOURCES boundary_test.cpp reduce_test.cpp LINK kernkeep)

# Compiled as C, which the tests above are not.
add_executable(example_c "${PROJECT_SOURCE_DIR}/docs/examples/reduce.c")
kernkeep_host_code(example_c)
set_target_properties(example_c PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF LINKER_LANGUAGE CXX)
target_link_libraries(example_c PRIVATE kernkeep)
kernkeep_label(c example_c)
add_test(NAME example.c COMMAND example_c)
set_tests_properties(example.c PROPERTIES LABELS c ENVIRONMENT KERNKEEP_CACHE_DIR=off
  PASS_REGULAR_EXPRESSION "^mean 3\nmean 30\nmedian 1.5\nmedian 2\nmedian 15\nmedian 20\ncube 27\n$")
