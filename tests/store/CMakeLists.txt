kernkeep_test(store
  SOURCES
    cache_test.cpp claim_test.cpp fault_test.cpp format_test.cpp store_test.cpp trust_test.cpp
    upkeep_test.cpp
  LINK kernkeep_store)
