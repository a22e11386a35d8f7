# Finds LLVM, Clang and LLD through llvm-config. LLVM's own CMake package is not used: its targets
# pull in the shared library, and it sets variables and targets that a parent project may also have.
#
# Sets llvm_version, llvm_include_dir, llvm_header_dir (the headers that Clang gives to programs),
# llvm_libraries, llvm_is_static, llvm_other_targets and llvm_digest.

function(kernkeep_ask_llvm program question answer)
  execute_process(COMMAND "${program}" ${question}
    OUTPUT_VARIABLE output OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  set(${answer} "${output}" PARENT_SCOPE)
endfunction()

# The oldest release comes first: it is the one most tested, and the quickest to start.
if(NOT KERNKEEP_LLVM_CONFIG)
  set(names llvm-config)
  if(NOT LLVM_ROOT AND NOT LLVM_DIR)
    foreach(major RANGE 19 30)
      list(INSERT names -1 llvm-config-${major})
    endforeach()
  endif()
  foreach(name IN LISTS names)
    unset(program)
    find_program(program ${name} NO_CACHE HINTS "${LLVM_ROOT}/bin" "${LLVM_DIR}/../../../bin")
    if(program)
      kernkeep_ask_llvm("${program}" --version version)
      kernkeep_ask_llvm("${program}" --includedir include)
      if(version VERSION_GREATER_EQUAL 19 AND EXISTS "${include}/clang/Basic/Version.h"
         AND EXISTS "${include}/lld/Common/Driver.h")
        set(usable "${program}")
        break()
      endif()
    endif()
  endforeach()
  if(NOT usable)
    message(FATAL_ERROR "kernkeep needs the development files of LLVM, Clang and LLD, 19 or newer "
      "(on Debian: llvm-19-dev libclang-19-dev liblld-19-dev). To choose an installation, pass "
      "-DKERNKEEP_LLVM_CONFIG=/path/to/llvm-config.")
  endif()
endif()
set(KERNKEEP_LLVM_CONFIG "${usable}" CACHE STRING "The llvm-config of the LLVM to build with")

kernkeep_ask_llvm("${KERNKEEP_LLVM_CONFIG}" --version llvm_version)
kernkeep_ask_llvm("${KERNKEEP_LLVM_CONFIG}" --includedir llvm_include_dir)
kernkeep_ask_llvm("${KERNKEEP_LLVM_CONFIG}" --libdir llvm_library_dir)
kernkeep_ask_llvm("${KERNKEEP_LLVM_CONFIG}" --targets-built llvm_other_targets)
if(NOT llvm_version VERSION_GREATER_EQUAL 19)
  message(FATAL_ERROR "${KERNKEEP_LLVM_CONFIG} is not the llvm-config of LLVM 19 or newer")
endif()
separate_arguments(llvm_other_targets)
list(REMOVE_ITEM llvm_other_targets X86 AArch64)
string(REGEX MATCH "^[0-9]+" major "${llvm_version}")

unset(llvm_header_dir)
find_path(llvm_header_dir stddef.h NO_CACHE NO_DEFAULT_PATH REQUIRED
  PATHS "${llvm_library_dir}/clang/${major}/include" "/usr/lib/clang/${major}/include")

set(prefix "${llvm_library_dir}/lib")
if(KERNKEEP_STATIC_LLVM AND EXISTS "${prefix}LLVMCore.a" AND EXISTS "${prefix}clangCodeGen.a"
   AND EXISTS "${prefix}lldELF.a")
  set(llvm_is_static ON)
  file(GLOB llvm_libraries "${prefix}LLVM*.a" "${prefix}clang*.a" "${prefix}lld*.a")
  list(JOIN llvm_other_targets "|" others)
  list(FILTER llvm_libraries EXCLUDE REGEX "/libLLVM(${others}|Exegesis|TableGen|Testing)[^/]*$")
  list(FILTER llvm_libraries EXCLUDE REGEX "/(liblld(b|COFF|MachO|MinGW|Wasm))[^/]*$")
  list(FILTER llvm_libraries EXCLUDE REGEX "/libclang(d|Tidy|Daemon|Doc)[^/]*$")
else()
  set(llvm_is_static OFF)
  set(llvm_libraries "")
  foreach(names "lldELF" "lldCommon" "clang-cpp;libclang-cpp.so.${major}.1" "LLVM-${major};LLVM")
    unset(library)
    find_library(library NAMES ${names} PATHS "${llvm_library_dir}" NO_DEFAULT_PATH NO_CACHE REQUIRED)
    list(APPEND llvm_libraries "${library}")
  endforeach()
endif()

kernkeep_notice(LLVM "the compiler" "${llvm_include_dir}/llvm/Pass.h")
kernkeep_notice(LLVM "Clang and its headers, in the compiler" "${llvm_include_dir}/clang/Basic/Version.h")
kernkeep_notice(LLVM "LLD, in the compiler" "${llvm_include_dir}/lld/Common/Driver.h")
foreach(part ConvertUTF MD5 xxhash)
  kernkeep_notice(LLVM "others' code in its Support library" "${llvm_include_dir}/llvm/Support/${part}.h" AT_TOP)
endforeach()
kernkeep_notice_terms(LLVM "its Support library has more code of others. Each licence is
published in the file that is named, in llvm/lib/Support of https://github.com/llvm/llvm-project.
- Regular expressions, copyright 1992-1994 Henry Spencer and The Regents of the University of
  California, under Spencer's licence and BSD-3-Clause: COPYRIGHT.regex and regcomp.c.
- strlcpy, copyright 1998 Todd C. Miller, under the ISC licence: regstrlcpy.c.
- The names and properties of characters, copyright Unicode, Inc., under its licence for data files:
  UnicodeNameToCodepointGenerated.cpp, and https://www.unicode.org/license.txt.
- BLAKE3, under CC0-1.0: BLAKE3/LICENSE.
- SHA-1 and SHA-256, from code in the public domain: SHA1.cpp and SHA256.cpp.")
if(llvm_is_static)
  kernkeep_notice_by_header(zlib "static linking of the compiler" zlib.h "")
  kernkeep_notice_by_header(zstd "static linking of the compiler" zstd.h "")
endif()

# Two builds of one release can differ, so the identity covers the libraries' bytes. They are read
# again only when their times change.
set(times "")
foreach(library IN LISTS llvm_libraries)
  file(TIMESTAMP "${library}" time "%s")
  string(MD5 times "${times}${library}${time}")
endforeach()
if(NOT times STREQUAL "${KERNKEEP_LLVM_TIMES}")
  set(digest "")
  foreach(library IN LISTS llvm_libraries)
    file(MD5 "${library}" one)
    string(MD5 digest "${digest}${one}")
  endforeach()
  set(KERNKEEP_LLVM_DIGEST "${digest}" CACHE INTERNAL "")
  set(KERNKEEP_LLVM_TIMES "${times}" CACHE INTERNAL "")
  message(STATUS "kernkeep compiles with LLVM ${llvm_version} (static: ${llvm_is_static})")
endif()
set(llvm_digest "${KERNKEEP_LLVM_DIGEST}")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${llvm_libraries})
