kernkeep_test(c SOURCES boundary_test.cpp pieces_test.cpp reduce_test.cpp store_test.cpp LINK kernkeep kernkeep_test_foreign)

# Compiled as C, which the tests above are not.
add_executable(example_c "${PROJECT_SOURCE_DIR}/docs/examples/reduce.c")
kernkeep_host_code(example_c)
set_target_properties(example_c PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF LINKER_LANGUAGE CXX)
target_link_libraries(example_c PRIVATE kernkeep)
kernkeep_label(c example_c)
add_test(NAME example.c COMMAND example_c)
set_tests_properties(example.c PROPERTIES LABELS c ENVIRONMENT KERNKEEP_CACHE_DIR=off
  PASS_REGULAR_EXPRESSION "^mean 3\nmean 30\nmedian 1.5\nmedian 2\nmedian 15\nmedian 20\ncube 27\n$")

# NVRTC leaks, and is not built with a sanitizer.
if(NOT KERNKEEP_SANITIZE AND NOT CMAKE_CROSSCOMPILING)
  find_package(CUDAToolkit QUIET)
  if(TARGET CUDA::nvrtc)
    add_executable(example_nvrtc "${PROJECT_SOURCE_DIR}/docs/examples/nvrtc.c")
    kernkeep_host_code(example_nvrtc)
    set_target_properties(example_nvrtc PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF LINKER_LANGUAGE CXX)
    # Not CUDA::nvrtc, which brings in the driver's library, and so needs a machine with a GPU.
    target_include_directories(example_nvrtc SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
    target_link_libraries(example_nvrtc PRIVATE kernkeep "${CUDA_nvrtc_LIBRARY}")
    kernkeep_label(c example_nvrtc)
    add_test(NAME example.nvrtc
      COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/nvrtc_example.sh" $<TARGET_FILE:example_nvrtc>)
    set_tests_properties(example.nvrtc PROPERTIES LABELS c TIMEOUT 900)
  else()
    kernkeep_left_out(c nvrtc "the CUDA toolkit is not installed")
  endif()
endif()
