# The notices of other projects' code that an install or a wheel passes on.

# kernkeep_notice(<project> <use> <file> [AT_TOP])
#
# Says how the project's code is used. <file> is any file of the package that it comes from. With
# AT_TOP, the licence is not the package's, but the comment at the top of that header.
function(kernkeep_notice project use file)
  cmake_parse_arguments(PARSE_ARGV 3 arg AT_TOP "" "")
  set_property(GLOBAL APPEND PROPERTY KERNKEEP_NOTICES "${project}" "${use}" "${file}" ${arg_AT_TOP})
endfunction()

# The same, by a header that lies in the include directories of `target`, or in the usual ones.
function(kernkeep_notice_by_header project use header target)
  set(directories "")
  if(TARGET "${target}")
    get_target_property(directories ${target} INTERFACE_INCLUDE_DIRECTORIES)
  endif()
  unset(found)
  find_file(found "${header}" HINTS ${directories} NO_CACHE)
  kernkeep_notice("${project}" "${use}" "${found}")
endfunction()

# The same, by one of the archives that the C++ compiler links.
function(kernkeep_notice_by_archive project use archive)
  execute_process(COMMAND "${CMAKE_CXX_COMPILER}" -print-file-name=${archive}
    OUTPUT_VARIABLE found OUTPUT_STRIP_TRAILING_WHITESPACE)
  kernkeep_notice("${project}" "${use}" "${found}")
endfunction()

# kernkeep_notice_terms(<project> <text>)
#
# Names terms whose text no package has, and where they are published. <text> has no semicolon.
function(kernkeep_notice_terms project text)
  set_property(GLOBAL APPEND PROPERTY KERNKEEP_NOTICE_TERMS "${project}: ${text}")
endfunction()

# kernkeep_install_notices(<folder> <argument of install>...)
#
# Installs the notices so far in a folder below the prefix. kernkeep's own licence goes with them, if
# there is a file LICENSE at the top of the repository. The component kernkeep_notices has them alone,
# and needs no build.
function(kernkeep_install_notices folder)
  get_property(notices GLOBAL PROPERTY KERNKEEP_NOTICES)
  get_property(terms GLOBAL PROPERTY KERNKEEP_NOTICE_TERMS)
  set(code "
    set(terms [[${terms}]])
    set(release [[${PROJECT_VERSION}]])
    set(notices [[${notices}]])
    set(own_licence [[${PROJECT_SOURCE_DIR}/LICENSE]])
    set(destination [[${folder}]])
    cmake_path(ABSOLUTE_PATH destination BASE_DIRECTORY \"\${CMAKE_INSTALL_PREFIX}\")
    include([[${CMAKE_CURRENT_FUNCTION_LIST_DIR}/CopyNotices.cmake]])")
  install(CODE "${code}" ${ARGN})
  install(CODE "${code}" COMPONENT kernkeep_notices EXCLUDE_FROM_ALL)
endfunction()

# What every build has. The compiler and the Python package add theirs.
function(kernkeep_common_notices)
  kernkeep_notice_by_header(oneTBB "threads" oneapi/tbb.h TBB::tbb)
  kernkeep_notice_by_header(fmt "formatting" fmt/core.h fmt::fmt)
  kernkeep_notice(xxHash "compiled into the library" "${KERNKEEP_XXHASH_INCLUDE_DIR}/xxhash.h")
  kernkeep_notice(zstd "compression of entries" "${KERNKEEP_ZSTD_INCLUDE_DIR}/zstd.h")
  kernkeep_notice_by_header(CLI11 "compiled into the command" CLI/CLI.hpp "")
  kernkeep_notice_by_header(nlohmann-json "compiled into the command" nlohmann/json.hpp "")
  kernkeep_notice(tomlplusplus "compiled into the command" "${KERNKEEP_TOML_INCLUDE_DIR}/toml++/toml.h")
  kernkeep_notice_by_archive(libstdc++ "templates, and static linking" libstdc++.a)
  kernkeep_notice_by_archive(libgcc "static linking" libgcc.a)
  kernkeep_notice_by_archive(glibc "start-up code, and static linking of the compiler" libc_nonshared.a)
  # runtime/os/publication.hpp includes these wherever the compiler finds them.
  foreach(header helgrind.h valgrind.h)
    unset(found)
    find_file(found valgrind/${header} PATHS ${CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES}
      NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH NO_CACHE)
    if(found)
      kernkeep_notice(Valgrind "macros compiled into the library" "${found}" AT_TOP)
    endif()
  endforeach()
endfunction()
