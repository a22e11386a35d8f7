if(NOT KERNKEEP_INSTALL)
  kernkeep_left_out(install package "KERNKEEP_INSTALL is off")
  return()
endif()

# Everything that is installed.
kernkeep_label(install kernkeep kernkeep_command)
if(TARGET kernkeep_mpi)
  kernkeep_label(install kernkeep_mpi)
endif()

kernkeep_pytest(install FILES test_linked_kernels.py test_package.py test_subdirectory.py
  ENVIRONMENT
    "KERNKEEP_TEST_BUILD=${PROJECT_BINARY_DIR}" "KERNKEEP_TEST_CMAKE=${CMAKE_COMMAND}"
    "CC=${CMAKE_C_COMPILER}" "CXX=${CMAKE_CXX_COMPILER}")
if(TARGET kernkeep_mpi)
  kernkeep_pytest(install FILES test_mpi_package.py
    ENVIRONMENT "KERNKEEP_TEST_BUILD=${PROJECT_BINARY_DIR}" "KERNKEEP_TEST_CMAKE=${CMAKE_COMMAND}")
endif()
