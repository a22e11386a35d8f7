# The Python package. It is assembled in python/kernkeep of the build tree, and installed as the
# component `python`, which is what a wheel holds.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module NumPy)
if(Python_NumPy_VERSION VERSION_LESS 2)
  message(FATAL_ERROR "The Python package is built against NumPy 2, and then also runs on 1.24")
endif()
execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

set(package "${PROJECT_BINARY_DIR}/python/kernkeep")

# The layers are linked in, so the package cannot meet another release of the shared library.
nanobind_add_module(kernkeep_python NOMINSIZE NB_DOMAIN kernkeep NB_SUPPRESS_WARNINGS
  arrays.cpp call.cpp classes.cpp conversions.cpp functions.cpp last_call.cpp module.cpp
  parsed_call.cpp runtime.cpp operations.cpp signature.cpp store.cpp)
kernkeep_host_code(kernkeep_python)
set_target_properties(kernkeep_python PROPERTIES
  OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY "$<1:${package}>")
target_link_libraries(kernkeep_python PRIVATE kernkeep_reduce Python::NumPy)
# MPI is reached through mpi4py, so none is linked.
target_sources(kernkeep_python PRIVATE mpi.cpp mpi4py.cpp)
target_link_libraries(kernkeep_python PRIVATE kernkeep_protocol)
target_compile_definitions(kernkeep_python PRIVATE KERNKEEP_VERSION="${PROJECT_VERSION}")
file(CONFIGURE OUTPUT exports.map CONTENT "{ global: PyInit__core; local: *; };\n")
target_link_options(kernkeep_python PRIVATE
  "LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/exports.map")

set(sources "${CMAKE_CURRENT_SOURCE_DIR}/kernkeep")
file(GLOB_RECURSE modules CONFIGURE_DEPENDS RELATIVE "${sources}"
  "${sources}/*.py" "${sources}/*.pyi" "${sources}/py.typed")
set(programs "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/kernkeep")
if(KERNKEEP_JIT)
  list(APPEND programs "${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_LIBEXECDIR}/kernkeep/kernkeep-jit"
    "${PROJECT_BINARY_DIR}/jit/kernkeep-jit.txt")
endif()
if(KERNKEEP_REMOTE)
  list(APPEND programs "${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_LIBEXECDIR}/kernkeep/kernkeep-remote")
  add_dependencies(kernkeep_python kernkeep-remote)
endif()
# It keeps its name, so that a package which is imported later shares it: two would abort.
get_property(openmp GLOBAL PROPERTY KERNKEEP_OPENMP_COPY)
list(APPEND programs ${openmp})
# The link to a module that has been moved or deleted goes, so that nothing imports it.
file(GLOB_RECURSE links "${package}/*.py" "${package}/*.pyi")
if(links)
  file(REMOVE ${links})
endif()
foreach(module IN LISTS modules)
  get_filename_component(folder "${package}/${module}" DIRECTORY)
  file(MAKE_DIRECTORY "${folder}")
  file(CREATE_LINK "${sources}/${module}" "${package}/${module}" SYMBOLIC)
endforeach()
foreach(file IN LISTS programs)
  get_filename_component(name "${file}" NAME)
  file(CREATE_LINK "${file}" "${package}/${name}" SYMBOLIC)
endforeach()
set(launcher "${CMAKE_CURRENT_SOURCE_DIR}/_kernkeep_programs")
file(CREATE_LINK "${launcher}" "${PROJECT_BINARY_DIR}/python/_kernkeep_programs" SYMBOLIC)
install(FILES "${launcher}/__init__.py" DESTINATION _kernkeep_programs COMPONENT python EXCLUDE_FROM_ALL)
foreach(file kernkeep.pth _kernkeep_serve.py)
  file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}/${file}" "${PROJECT_BINARY_DIR}/python/${file}" SYMBOLIC)
  install(FILES ${file} DESTINATION . COMPONENT python EXCLUDE_FROM_ALL)
endforeach()

# The shared libraries, beyond the C and C++ run-times, that a user's machine need not have.
set(libraries "")
find_package(TBB REQUIRED)
foreach(library TBB::tbb fmt::fmt)
  get_target_property(type ${library} TYPE)
  if(type STREQUAL SHARED_LIBRARY)
    list(APPEND libraries "$<TARGET_SONAME_FILE:${library}>")
  endif()
endforeach()
file(REAL_PATH "${KERNKEEP_ZSTD_LIBRARY}" zstd)
if(zstd MATCHES "^.*\\.so\\.[0-9]+") # Its SONAME.
  list(APPEND libraries "${CMAKE_MATCH_0}")
endif()

option(KERNKEEP_PYTHON_COPY_LIBRARIES "Put copies of those libraries into the Python package" ON)
get_filename_component(python_programs "${Python_EXECUTABLE}" DIRECTORY)
install(CODE "
  set(sources [[${sources}]])
  set(modules [[${modules}]])
  set(programs [[${programs}]])
  set(extension [[$<TARGET_FILE:kernkeep_python>]])
  set(libraries [[${libraries}]])
  set(copies_libraries ${KERNKEEP_PYTHON_COPY_LIBRARIES})
  set(python_programs [[${python_programs}]])
  include([[${CMAKE_CURRENT_SOURCE_DIR}/Install.cmake]])"
  COMPONENT python EXCLUDE_FROM_ALL)

kernkeep_notice(nanobind "compiled into the extension" "${nanobind_DIR}")
kernkeep_notice(robin-map "compiled into the extension" "${NB_DIR}/ext/robin_map/include/tsl/robin_map.h" AT_TOP)
kernkeep_notice(NumPy "headers compiled into the extension" "${Python_NumPy_INCLUDE_DIRS}")
kernkeep_install_notices(kernkeep/licenses COMPONENT python EXCLUDE_FROM_ALL)
