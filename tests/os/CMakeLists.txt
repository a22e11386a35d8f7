kernkeep_test(os SOURCES os_test.cpp settings_test.cpp LINK kernkeep_os)
