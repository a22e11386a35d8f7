kernkeep_test(store
  SOURCES
    cache_test.cpp claim_test.cpp fault_test.cpp format_test.cpp location_test.cpp store_test.cpp trust_test.cpp
    upkeep_test.cpp usage_test.cpp
  LINK kernkeep_resolve)

# LLVM's inline functions do not work under a sanitizer that its library was built without.
if(NOT KERNKEEP_SANITIZE AND NOT CMAKE_CROSSCOMPILING)
  kernkeep_ask_llvm("${KERNKEEP_LLVM_CONFIG}" --includedir llvm_headers)
  kernkeep_ask_llvm("${KERNKEEP_LLVM_CONFIG}" "--libfiles;--system-libs" llvm_link)
  separate_arguments(llvm_link UNIX_COMMAND "${llvm_link}")
  add_executable(example_orc_cache "${PROJECT_SOURCE_DIR}/docs/examples/orc_cache.cpp")
  kernkeep_conventions(example_orc_cache)
  target_include_directories(example_orc_cache SYSTEM PRIVATE "${llvm_headers}")
  target_link_libraries(example_orc_cache PRIVATE kernkeep::kernkeep ${llvm_link})
  kernkeep_label(store example_orc_cache)
  add_test(NAME PublicStore.ServesAnOrcCompiler
    COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/orc_example.sh" $<TARGET_FILE:example_orc_cache>)
  set_tests_properties(PublicStore.ServesAnOrcCompiler PROPERTIES LABELS store TIMEOUT 900)
endif()
