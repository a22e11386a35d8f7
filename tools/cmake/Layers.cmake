# How every target of the project is built, and the layers that the library is made of.

# The build tree has the shape of an install, so programs find the worker the same way in both.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_BINDIR}")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_LIBDIR}")

# Language level, warnings and visibility.
function(kernkeep_conventions target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  set_target_properties(${target} PROPERTIES
    CXX_EXTENSIONS OFF CXX_SCAN_FOR_MODULES OFF
    CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  # Most of a source's time goes into headers that its neighbours have too, so a batch takes about a
  # third of the time of its files. The sources of one target must not share a private name.
  set_target_properties(${target} PROPERTIES UNITY_BUILD "${KERNKEEP_UNITY}" UNITY_BUILD_BATCH_SIZE 16)
  target_compile_options(${target} PRIVATE
    "$<$<COMPILE_LANGUAGE:C,CXX>:-Wall;-Wextra;-Wshadow;-Wno-missing-field-initializers>"
    $<$<BOOL:${KERNKEEP_WERROR}>:-Werror>)
  if(fmt_VERSION VERSION_GREATER_EQUAL 12) # Its fmt/core.h has fmt::format only on request.
    target_compile_definitions(${target} PRIVATE FMT_DEPRECATED_HEAVY_CORE)
  endif()
endfunction()

# The conventions and the sanitizers: for all code that runs in the host's process.
function(kernkeep_host_code target)
  kernkeep_conventions(${target})
  if(KERNKEEP_SANITIZE)
    target_compile_options(${target} PRIVATE
      -fsanitize=${KERNKEEP_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
    target_link_options(${target} PUBLIC -fsanitize=${KERNKEEP_SANITIZE})
  endif()
endfunction()

# kernkeep_precompile(<target> [<header>...])
#
# Parsing the standard library is half of the time that Clang and clang-tidy spend on a typical
# file. A precompiled header pays for itself from the third file on. In batches few targets have that
# many, so there those that name the same headers share the first one's.
function(kernkeep_precompile target)
  get_target_property(sources ${target} SOURCES)
  list(LENGTH sources count)
  if(NOT KERNKEEP_PRECOMPILE_HEADERS OR NOT CMAKE_CXX_COMPILER_ID STREQUAL Clang
     OR (count LESS 3 AND NOT KERNKEEP_UNITY))
    return()
  endif()
  # Without a time stamp in it, ccache can keep it.
  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:SHELL:-Xclang -fno-pch-timestamp>")
  if(KERNKEEP_UNITY)
    target_compile_options(${target} PRIVATE -fPIC -pthread) # Those that share it must agree on these.
    get_property(first GLOBAL PROPERTY "KERNKEEP_PRECOMPILES ${ARGN}")
    if(first)
      target_precompile_headers(${target} REUSE_FROM ${first})
      return()
    endif()
    set_property(GLOBAL PROPERTY "KERNKEEP_PRECOMPILES ${ARGN}" ${target})
  endif()
  set(headers algorithm atomic chrono functional map memory optional ranges set span string thread
    variant vector fmt/core.h ${ARGN})
  list(TRANSFORM headers REPLACE ".+" "$<$<COMPILE_LANGUAGE:CXX>:<\\0$<ANGLE-R>>")
  target_precompile_headers(${target} PRIVATE ${headers})
endfunction()

# kernkeep_layer(<name> SOURCES <file>... [BELOW <layer>...] [USES <library>...])
#
# Makes the current folder the target kernkeep_<name>, whose headers are "<name>/file.hpp". Each
# layer has an include root of its own, so an #include against the dependency order does not compile.
function(kernkeep_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;BELOW;USES")
  set(root "${PROJECT_BINARY_DIR}/layers/${name}")
  file(MAKE_DIRECTORY "${root}")
  file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}" "${root}/${name}" SYMBOLIC)

  add_library(kernkeep_${name} STATIC ${arg_SOURCES})
  kernkeep_host_code(kernkeep_${name})
  kernkeep_precompile(kernkeep_${name})
  set_target_properties(kernkeep_${name} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_include_directories(kernkeep_${name} PUBLIC "${root}")
  list(TRANSFORM arg_BELOW PREPEND kernkeep_)
  target_link_libraries(kernkeep_${name}
    PUBLIC kernkeep_headers fmt::fmt ${arg_BELOW} PRIVATE ${arg_USES})
  set_property(GLOBAL APPEND PROPERTY KERNKEEP_LAYERS kernkeep_${name})
  set_property(GLOBAL APPEND PROPERTY KERNKEEP_LIBRARIES ${arg_USES})
endfunction()
