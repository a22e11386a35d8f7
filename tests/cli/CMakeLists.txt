kernkeep_label(cli kernkeep_command)
file(GLOB files CONFIGURE_DEPENDS test_*.py)
kernkeep_pytest(cli FILES ${files} ENVIRONMENT "KERNKEEP_TEST_COMMAND=$<TARGET_FILE:kernkeep_command>")
