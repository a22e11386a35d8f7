add_library(kernkeep_test_support INTERFACE)
target_include_directories(kernkeep_test_support INTERFACE "${PROJECT_SOURCE_DIR}/tests")
target_compile_definitions(kernkeep_test_support INTERFACE
  KERNKEEP_SOURCE_DIR="${PROJECT_SOURCE_DIR}" KERNKEEP_BUILD_DIR="${PROJECT_BINARY_DIR}")

# A shared object from the system's compiler. Those that link the second target get its path.
add_library(foreign_object MODULE foreign_object.cpp)
add_library(kernkeep_test_foreign INTERFACE)
add_dependencies(kernkeep_test_foreign foreign_object)
target_compile_definitions(kernkeep_test_foreign INTERFACE
  "KERNKEEP_TEST_FOREIGN_OBJECT=\"$<TARGET_FILE:foreign_object>\"")
