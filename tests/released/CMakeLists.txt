# What each release stored, and programs that were written for the first, must work with this build.
foreach(language c cpp)
  add_executable(released_${language} programs/program.${language})
  kernkeep_host_code(released_${language})
  set_target_properties(released_${language} PROPERTIES LINKER_LANGUAGE CXX)
  target_link_libraries(released_${language} PRIVATE kernkeep)
endforeach()

kernkeep_label(released released_c released_cpp kernkeep_command)
kernkeep_pytest(released FILES test_stored.py ENVIRONMENT
  "KERNKEEP_TEST_COMMAND=$<TARGET_FILE:kernkeep_command>"
  "TEST_PROGRAM_C=$<TARGET_FILE:released_c>" "TEST_PROGRAM_CPP=$<TARGET_FILE:released_cpp>")
