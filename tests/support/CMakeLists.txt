add_library(kernkeep_test_support INTERFACE)
target_include_directories(kernkeep_test_support INTERFACE "${PROJECT_SOURCE_DIR}/tests")
target_compile_definitions(kernkeep_test_support INTERFACE
  KERNKEEP_SOURCE_DIR="${PROJECT_SOURCE_DIR}" KERNKEEP_BUILD_DIR="${PROJECT_BINARY_DIR}")
