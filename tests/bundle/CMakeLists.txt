kernkeep_test(bundle SOURCES coverage_test.cpp LINK kernkeep_checks)
add_dependencies(test_bundle kernkeep_command)
target_compile_definitions(test_bundle PRIVATE
  KERNKEEP_TEST_COMMAND="$<TARGET_FILE:kernkeep_command>"
  KERNKEEP_TEST_FIXTURE="${CMAKE_CURRENT_SOURCE_DIR}/pinned/fixture.kkb")

set(command "KERNKEEP_TEST_COMMAND=$<TARGET_FILE:kernkeep_command>")
kernkeep_pytest(bundle FILES test_keys.py ENVIRONMENT ${command})
if(NOT KERNKEEP_SANITIZE)
  kernkeep_pytest(qemu FILES test_bundle_levels.py ENVIRONMENT ${command})
  kernkeep_label(qemu kernkeep_command)
endif()
