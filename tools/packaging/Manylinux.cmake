# How tools/wheel configures the project, with the conda-forge environments under build/wheel.
# It is read at the end of `project()`.
include("${PROJECT_SOURCE_DIR}/tools/cmake/Notices.cmake")
set(toolchain "${PROJECT_SOURCE_DIR}/build/wheel/toolchain")
set(kernels "${PROJECT_SOURCE_DIR}/build/wheel/kernels")

set(CMAKE_PREFIX_PATH "${toolchain}" ${CMAKE_PREFIX_PATH})
set(KERNKEEP_PRECOMPILE_HEADERS ON)
set(KERNKEEP_PYTHON_COPY_LIBRARIES OFF) # auditwheel copies them.
set(CMAKE_BUILD_RPATH "$ORIGIN") # By this the command finds its neighbours even if ld.so starts it.

# The newer C++ library is linked in. libgcc is not, since a process can have only one unwinder.
set(link "-fuse-ld=lld -s -static-libstdc++ -L${toolchain}/lib")
# The extension and each program link all the layers, but keep only what they use.
add_compile_options(-ffunction-sections -fdata-sections)
string(APPEND link " -Wl,--gc-sections,--icf=safe")
set(CMAKE_MODULE_LINKER_FLAGS "${link}")
set(CMAKE_SHARED_LINKER_FLAGS "${link}")
# In a static glibc before 2.34, the threads library works only as a whole.
set(CMAKE_EXE_LINKER_FLAGS "${link} -Wl,--whole-archive -lpthread -Wl,--no-whole-archive")

if(KERNKEEP_PYTHON_COMPILER)
  set(KERNKEEP_LLVM_CONFIG "${toolchain}/bin/llvm-config" CACHE STRING "")
  set(KERNKEEP_OPENMP_LIBRARY "${toolchain}/lib/libomp.so")
  set(KERNKEEP_X86_64_CXX "${kernels}/bin/x86_64-conda-linux-gnu-g++")
  set(KERNKEEP_AARCH64_CXX "${kernels}/bin/aarch64-conda-linux-gnu-g++")
  kernkeep_notice_terms(libstdc++ "kernkeep's tools/wheel changed the headers *allocator.h for x86_64.
__throw_bad_alloc replaces __throw_bad_array_new_length, which older libraries lack.")
  kernkeep_notice_terms(OpenMP "kernkeep's tools/wheel changed the SONAME of the copy to libomp.so.5.")
else()
  # auditwheel also copies what libcurl needs.
  execute_process(COMMAND ldd "${toolchain}/lib/libcurl.so" OUTPUT_VARIABLE listing COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCHALL "=> [^\n]*/build/wheel/toolchain/[^ ]*" libraries "${listing}")
  list(TRANSFORM libraries REPLACE "^=> " "")
  foreach(library IN LISTS libraries)
    get_filename_component(name "${library}" NAME_WE)
    kernkeep_notice(${name} "needed by libcurl" "${library}")
  endforeach()
endif()
