find_package(GTest REQUIRED)
include(GoogleTest)

add_subdirectory(support)

# kernkeep_test(<name> SOURCES <file>... LINK <target>... [LABEL <label>])
#
# One GoogleTest program, test_<name>. CTest lists each of its tests under the label <name>.
function(kernkeep_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "LABEL" "SOURCES;LINK")
  if(NOT arg_LABEL)
    set(arg_LABEL ${name})
  endif()
  add_executable(test_${name} ${arg_SOURCES})
  kernkeep_host_code(test_${name})
  target_link_libraries(test_${name} PRIVATE
    ${arg_LINK} kernkeep_test_support GTest::gmock GTest::gtest_main)
  gtest_discover_tests(test_${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
    PROPERTIES LABELS ${arg_LABEL} TIMEOUT 900)
endfunction()

add_subdirectory(cachekey)
add_subdirectory(os)
add_subdirectory(store)
add_subdirectory(jit)
add_subdirectory(resolve)
add_subdirectory(reduce)
add_subdirectory(cli)
add_subdirectory(nfs)
add_subdirectory(fuzz)
