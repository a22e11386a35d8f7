add_executable(test_nfs nfs_test.cpp)
kernkeep_host_code(test_nfs)
target_link_libraries(test_nfs PRIVATE
  kernkeep_resolve kernkeep_test_support GTest::gmock GTest::gtest_main)
kernkeep_label(nfs test_nfs)

# One guest for each version, since a boot costs more than most tests. It needs both its cores.
foreach(version 3 4.2)
  add_test(NAME nfs.v${version}
    COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/run" ${version} $<TARGET_FILE:test_nfs>)
  set_tests_properties(nfs.v${version} PROPERTIES
    LABELS nfs PROCESSORS 2 SKIP_RETURN_CODE 77 TIMEOUT 1500)
endforeach()
