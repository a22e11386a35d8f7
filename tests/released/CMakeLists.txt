# What release 0.1.0 made, and what was written for it, must work with this build.
set(release "${CMAKE_CURRENT_SOURCE_DIR}/0.1.0")
set(unpacked "${CMAKE_CURRENT_BINARY_DIR}/0.1.0")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${release}/made.tar.xz")
file(ARCHIVE_EXTRACT INPUT "${release}/made.tar.xz" DESTINATION "${unpacked}" PATTERNS ./include)

# Each program is compiled against the headers of that release, and linked with this library.
foreach(language c cpp)
  add_executable(released_${language} "${release}/program.${language}")
  kernkeep_host_code(released_${language})
  set_target_properties(released_${language} PROPERTIES LINKER_LANGUAGE CXX)
  target_include_directories(released_${language} SYSTEM PRIVATE "${unpacked}/include")
  target_link_libraries(released_${language} PRIVATE $<LINK_ONLY:kernkeep>)
endforeach()

# They must also still compile against today's headers.
add_library(released_sources OBJECT "${release}/program.c" "${release}/program.cpp")
kernkeep_conventions(released_sources)
target_link_libraries(released_sources PRIVATE kernkeep)

kernkeep_label(released released_c released_cpp released_sources kernkeep_command)
kernkeep_pytest(released FILES test_stored.py ENVIRONMENT
  "KERNKEEP_TEST_COMMAND=$<TARGET_FILE:kernkeep_command>"
  "TEST_PROGRAM_C=$<TARGET_FILE:released_c>" "TEST_PROGRAM_CPP=$<TARGET_FILE:released_cpp>")

# A sanitizer adds symbols of its own, and a static library has no list of them.
if(BUILD_SHARED_LIBS AND NOT KERNKEEP_SANITIZE)
  kernkeep_pytest(install FILES test_abi.py ENVIRONMENT "TEST_LIBRARIES=$<TARGET_FILE_DIR:kernkeep>")
  kernkeep_label(install kernkeep)
endif()
