# Finds the C and C++ libraries that kernels are compiled against, for each architecture that has
# them here, and an OpenMP run-time library.
#
# Sets system_inputs, which is text for SystemFiles.cmake, and the cache variables below.

# Appends the headers' directories and the libraries that `compiler` uses to system_inputs.
function(kernkeep_describe_system architecture compiler loader)
  execute_process(COMMAND "${CMAKE_COMMAND}" -E env LC_ALL=C --unset=CPATH
    --unset=CPLUS_INCLUDE_PATH "${compiler}" -xc++ -E -v /dev/null OUTPUT_QUIET ERROR_VARIABLE log)
  string(REGEX MATCH "<\\.\\.\\.> search starts here:\n(.*)\nEnd of search list" log "${log}")
  string(REGEX MATCHALL "/[^\n]+" directories "${CMAKE_MATCH_1}")
  # The compiler's own headers give way to Clang's.
  foreach(directory IN LISTS directories)
    if(EXISTS "${directory}/stdarg.h" OR directory STREQUAL /usr/local/include)
      list(REMOVE_ITEM directories "${directory}")
    endif()
  endforeach()

  set(projects libstdc++ glibc Linux)
  set(headers vector stdio.h linux/errno.h)
  foreach(project header IN ZIP_LISTS projects headers)
    unset(found)
    find_file(found ${header} PATHS ${directories} NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH NO_CACHE)
    kernkeep_notice(${project} "files inside the compiler, for ${architecture}" "${found}")
  endforeach()
  kernkeep_notice_terms(Linux "its headers are under GPL-2.0 WITH Linux-syscall-note, unless one names another
licence. That exception keeps programs which make system calls outside the GPL. It is published as
LICENSES/exceptions/Linux-syscall-note in Linux's sources, and at
https://spdx.org/licenses/Linux-syscall-note.html.")

  set(libraries "")
  set(times "") # A package's files can be older than the build, so a change must show here.
  foreach(name libc.so.6 libm.so.6 libmvec.so.1 libgcc_s.so.1 libstdc++.so.6 ${loader}
               libpthread.so.0 libdl.so.2 librt.so.1 libutil.so.1
               libc_nonshared.a libgcc.a libgcc_eh.a libstdc++.a crt1.o Scrt1.o crti.o crtn.o
               crtbegin.o crtbeginS.o crtbeginT.o crtend.o crtendS.o)
    execute_process(COMMAND "${compiler}" -print-file-name=${name}
      OUTPUT_VARIABLE library OUTPUT_STRIP_TRAILING_WHITESPACE)
    if(IS_ABSOLUTE "${library}")
      list(APPEND libraries "${library}")
      file(TIMESTAMP "${library}" time "%s")
      string(APPEND times " ${time}")
    elseif(name MATCHES "^lib(c|m|gcc_s|stdc\\+\\+)\\.so")
      message(FATAL_ERROR "${compiler} does not find ${name}, which kernels are linked against")
    endif()
  endforeach()
  set(system_inputs "${system_inputs}list(APPEND architectures ${architecture}) #${times}
set(${architecture}_directories [[${directories}]])
set(${architecture}_libraries [[${libraries}]])
" PARENT_SCOPE)
endfunction()

set(system_inputs "")
set(architectures x86_64 aarch64)
set(loaders ld-linux-x86-64.so.2 ld-linux-aarch64.so.1)
foreach(architecture loader IN ZIP_LISTS architectures loaders)
  string(TOUPPER "KERNKEEP_${architecture}_CXX" compiler)
  set(help "The C++ compiler whose headers and libraries kernels for ${architecture} use, or OFF")
  if(DEFINED ${compiler} AND NOT ${compiler} MATCHES "-NOTFOUND$")
    # Chosen already.
  elseif(NOT architecture STREQUAL CMAKE_SYSTEM_PROCESSOR)
    find_program(${compiler} ${architecture}-linux-gnu-g++ DOC "${help}")
  elseif(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    set(${compiler} "${CMAKE_CXX_COMPILER}" CACHE FILEPATH "${help}")
  else()
    # GCC first, so that builds with either compiler have one toolchain identity.
    find_program(${compiler} NAMES g++ "${CMAKE_CXX_COMPILER}" DOC "${help}")
  endif()
  if(${compiler})
    kernkeep_describe_system(${architecture} "${${compiler}}" ${loader})
  endif()
endforeach()

# Debian allows one release of libomp at a time, which need not be that of our LLVM.
file(GLOB other_llvms /usr/lib/llvm-*/lib)
file(GLOB other_headers /usr/lib/llvm-*/lib/clang/*/include)
find_file(KERNKEEP_OPENMP_HEADER omp.h NO_DEFAULT_PATH DOC "LLVM's omp.h, for kernels"
  PATHS "${llvm_header_dir}" "${llvm_include_dir}" ${other_headers})
find_library(KERNKEEP_OPENMP_LIBRARY NAMES libomp.so.5 omp NAMES_PER_DIR
  HINTS "${llvm_library_dir}" ${other_llvms} DOC "LLVM's OpenMP library, which is installed for kernels")
if(KERNKEEP_OPENMP_HEADER AND KERNKEEP_OPENMP_LIBRARY)
  file(REAL_PATH "${KERNKEEP_OPENMP_LIBRARY}" openmp_library)
  kernkeep_notice(OpenMP "a copy of libomp, and its header" "${openmp_library}")
  string(APPEND system_inputs "set(openmp_header [[${KERNKEEP_OPENMP_HEADER}]])
set(openmp_library [[${openmp_library}]])\n")
else()
  message(STATUS "kernkeep found no libomp (on Debian: libomp-dev), so kernels cannot use OpenMP")
endif()

kernkeep_ask_llvm("${KERNKEEP_LLVM_CONFIG}" --bindir llvm_program_dir)
find_program(KERNKEEP_LLVM_OBJCOPY llvm-objcopy HINTS "${llvm_program_dir}" REQUIRED)
