kernkeep_test(cachekey SOURCES identity_test.cpp target_test.cpp LINK kernkeep_cachekey)
