# Every install rule, in two components: kernkeep_runtime, which a program needs to run, and
# kernkeep_development. No installed file names the prefix, so an install can be moved.
include(CMakePackageConfigHelpers)

set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/kernkeep")
set(pkgconfig_dir "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
set(worker_dir "${CMAKE_INSTALL_LIBEXECDIR}/kernkeep")
set(fortran_dir "${CMAKE_INSTALL_DATADIR}/kernkeep/fortran")
set(generated "${PROJECT_BINARY_DIR}/package")

# Installs a library, and describes it to CMake in <name>-targets.cmake.
function(kernkeep_install_library target)
  # It finds its neighbours beside it, wherever they are moved.
  set_property(TARGET ${target} APPEND PROPERTY INSTALL_RPATH "$ORIGIN")
  install(TARGETS ${target} EXPORT ${target}-targets
    LIBRARY COMPONENT kernkeep_runtime NAMELINK_COMPONENT kernkeep_development
    ARCHIVE COMPONENT kernkeep_development)
  install(EXPORT ${target}-targets NAMESPACE kernkeep::
    DESTINATION "${package_dir}" COMPONENT kernkeep_development)
endfunction()

kernkeep_install_library(kernkeep)
if(TARGET kernkeep_mpi)
  set_target_properties(kernkeep_mpi PROPERTIES EXPORT_NAME mpi)
  kernkeep_install_library(kernkeep_mpi)
endif()

install(TARGETS kernkeep_command COMPONENT kernkeep_runtime)
install(FILES "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/kernkeep-wrap" "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/kernkeep-cc"
  "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/kernkeep-c++" TYPE BIN COMPONENT kernkeep_runtime)
if(KERNKEEP_WORKER)
  install(PROGRAMS "${KERNKEEP_WORKER}" RENAME kernkeep-jit
    DESTINATION "${worker_dir}" COMPONENT kernkeep_runtime)
elseif(TARGET kernkeep-jit)
  install(TARGETS kernkeep-jit DESTINATION "${worker_dir}" COMPONENT kernkeep_runtime)
endif()
if(KERNKEEP_REMOTE)
  install(TARGETS kernkeep-remote DESTINATION "${worker_dir}" COMPONENT kernkeep_runtime)
endif()

get_property(openmp GLOBAL PROPERTY KERNKEEP_OPENMP_COPY)
install(FILES ${openmp} DESTINATION "${worker_dir}" COMPONENT kernkeep_runtime)

install(DIRECTORY runtime/include/kernkeep TYPE INCLUDE COMPONENT kernkeep_development)
install(DIRECTORY runtime/bindings/fortran/ DESTINATION "${fortran_dir}"
  COMPONENT kernkeep_development FILES_MATCHING PATTERN "*.f90" PATTERN "*.inc")

configure_package_config_file(tools/cmake/kernkeep-config.cmake.in "${generated}/kernkeep-config.cmake"
  INSTALL_DESTINATION "${package_dir}" PATH_VARS CMAKE_INSTALL_BINDIR worker_dir fortran_dir NO_SET_AND_CHECK_MACRO
  NO_CHECK_REQUIRED_COMPONENTS_MACRO)
write_basic_package_version_file("${generated}/kernkeep-config-version.cmake"
  COMPATIBILITY SameMajorVersion)
install(FILES "${generated}/kernkeep-config.cmake" "${generated}/kernkeep-config-version.cmake"
  runtime/bindings/fortran/FortranModule.cmake tools/cmake/AddKernels.cmake
  DESTINATION "${package_dir}" COMPONENT kernkeep_development)

# pkg-config: every directory is spelled from that of the .pc file.
function(kernkeep_write_pkgconfig)
  set(prefix "${CMAKE_INSTALL_PREFIX}")
  cmake_path(ABSOLUTE_PATH pkgconfig_dir BASE_DIRECTORY "${prefix}")
  file(RELATIVE_PATH to_prefix "${pkgconfig_dir}" "${prefix}")
  string(REGEX REPLACE "/$" "" to_prefix "${to_prefix}")
  foreach(directory CMAKE_INSTALL_LIBDIR CMAKE_INSTALL_INCLUDEDIR worker_dir fortran_dir)
    cmake_path(ABSOLUTE_PATH ${directory} BASE_DIRECTORY "${prefix}")
    file(RELATIVE_PATH ${directory} "${prefix}" "${${directory}}")
  endforeach()

  # An install holds one kind of library, so a static one needs no --static.
  set(static_flags "")
  if(NOT BUILD_SHARED_LIBS)
    get_target_property(libraries kernkeep LINK_LIBRARIES)
    list(TRANSFORM libraries REPLACE "^.*::" "")
    list(TRANSFORM libraries PREPEND -l REGEX "^[^-/]")
    list(JOIN libraries " " libraries)
    set(static_flags " ${libraries} -Wl,-rpath,\${workerdir}")
  endif()
  configure_file(tools/cmake/kernkeep.pc.in "${generated}/kernkeep.pc" @ONLY)
  configure_file(tools/cmake/kernkeep-mpi.pc.in "${generated}/kernkeep-mpi.pc" @ONLY)
endfunction()
kernkeep_write_pkgconfig()
install(FILES "${generated}/kernkeep.pc" DESTINATION "${pkgconfig_dir}" COMPONENT kernkeep_development)
if(TARGET kernkeep_mpi)
  install(FILES "${generated}/kernkeep-mpi.pc" DESTINATION "${pkgconfig_dir}"
    COMPONENT kernkeep_development)
endif()
