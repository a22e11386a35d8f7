kernkeep_test(resolve
  SOURCES bundles_test.cpp concurrency_test.cpp load_test.cpp miss_cost_test.cpp namespace_test.cpp
    tiers_test.cpp
  LINK kernkeep_resolve kernkeep_test_foreign)
kernkeep_test(table LABEL resolve SOURCES table_test.cpp LINK kernkeep_resolve)

# The sanitizers' own locks and threads do not survive a fork at any moment, and Valgrind cannot run
# beside them.
if(NOT KERNKEEP_SANITIZE)
  kernkeep_test(resolve_fork LABEL helgrind SOURCES fork_test.cpp LINK kernkeep_resolve)

  find_program(KERNKEEP_VALGRIND valgrind)
  if(KERNKEEP_VALGRIND)
    add_test(NAME helgrind.table COMMAND "${KERNKEEP_VALGRIND}" --tool=helgrind --error-exitcode=1
      --quiet "--suppressions=${PROJECT_SOURCE_DIR}/tests/support/glibc.supp"
      $<TARGET_FILE:test_table> --gtest_filter=-*Forked*)
    set_tests_properties(helgrind.table PROPERTIES LABELS helgrind TIMEOUT 900)
    kernkeep_label(helgrind test_table)
  else()
    kernkeep_left_out(helgrind table "valgrind is not installed")
  endif()
endif()
