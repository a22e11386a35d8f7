kernkeep_test(os SOURCES cpus_test.cpp floating_point_test.cpp os_test.cpp settings_test.cpp LINK kernkeep_os)
