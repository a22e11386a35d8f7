kernkeep_test(jit
  SOURCES compile_test.cpp headers_test.cpp includes_test.cpp libraries_test.cpp loader_test.cpp
    preludes_test.cpp worker_test.cpp
  LINK kernkeep_resolve)
set_target_properties(test_jit PROPERTIES ENABLE_EXPORTS ON)

add_executable(example_own_kernel "${PROJECT_SOURCE_DIR}/docs/examples/own_kernel.cpp")
kernkeep_host_code(example_own_kernel)
target_link_libraries(example_own_kernel PRIVATE kernkeep)
kernkeep_label(jit example_own_kernel)
add_test(NAME example.own_kernel COMMAND example_own_kernel)
set_tests_properties(example.own_kernel PROPERTIES
  LABELS jit ENVIRONMENT KERNKEEP_CACHE_DIR=off PASS_REGULAR_EXPRESSION "^36\n$")

# These watch a host through strace, gdb, perf and QEMU, none of which suits a sanitizer.
if(NOT KERNKEEP_SANITIZE)
  add_executable(test_jit_host host.cpp)
  add_library(test_jit_plugin MODULE plugin.cpp)
  target_link_libraries(test_jit_host PRIVATE kernkeep kernkeep_test_support)
  target_link_libraries(test_jit_plugin PRIVATE kernkeep_resolve kernkeep_test_support)
  kernkeep_host_code(test_jit_host)
  kernkeep_host_code(test_jit_plugin)

  set(programs "TEST_HOST=$<TARGET_FILE:test_jit_host>" "TEST_PLUGIN=$<TARGET_FILE:test_jit_plugin>"
    "TEST_WORKER=${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_LIBEXECDIR}/kernkeep/kernkeep-jit")
  kernkeep_pytest(python FILES test_debuggers.py test_driver.py test_ffcx.py test_guest.py
    test_includes_against_gcc.py test_old_bundle.py test_openmp.py
    ENVIRONMENT ${programs} "KERNKEEP_TEST_COMMAND=$<TARGET_FILE:kernkeep_command>")
  kernkeep_pytest(qemu FILES test_lesser_cpu.py ENVIRONMENT ${programs})
  kernkeep_test(jit_aarch64 LABEL qemu SOURCES aarch64_test.cpp LINK kernkeep_jit)
  kernkeep_label(python test_jit_host test_jit_plugin kernkeep_command)
  kernkeep_label(qemu test_jit_host)
endif()
