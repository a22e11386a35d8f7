# The library, cross-compiled for AArch64 and run under QEMU, must give the host's bits. It starts
# the host's own worker, which compiles for every Target.

find_program(KERNKEEP_AARCH64_CXX aarch64-linux-gnu-g++)
find_program(KERNKEEP_QEMU_AARCH64 qemu-aarch64)
if(KERNKEEP_SANITIZE)
  return()
elseif(NOT KERNKEEP_AARCH64_CXX OR NOT KERNKEEP_QEMU_AARCH64)
  kernkeep_left_out(qemu same_bits "needs aarch64-linux-gnu-g++ and qemu-aarch64")
  return()
endif()

add_executable(print_fingerprints EXCLUDE_FROM_ALL print_fingerprints.cpp)
kernkeep_host_code(print_fingerprints)
target_link_libraries(print_fingerprints PRIVATE kernkeep_oracle)

# A build tree has one compiler, so these are custom commands. They need no AArch64 library but the
# compiler's own: fmt comes from its headers, and oneTBB, which one thread never calls, is left out.
set(layers cachekey os jit store resolve reduce)
list(TRANSFORM layers PREPEND kernkeep_)
set(flags -std=c++20 -ffp-contract=off)
set(common "${CMAKE_CURRENT_BINARY_DIR}/common.hpp")
file(CONFIGURE OUTPUT "${common}" CONTENT
  "#include <bits/stdc++.h>\n#include <fmt/core.h>\n")
add_custom_command(OUTPUT "${common}.gch" DEPENDS "${common}"
  COMMAND "${KERNKEEP_AARCH64_CXX}" ${flags} "${common}" VERBATIM)

# Without optimisation, one use of fmt::format emits all that the other objects need of it.
file(CONFIGURE OUTPUT fmt.cpp CONTENT
  "#include <fmt/format.h>\nstd::string use_fmt() { return fmt::format(\"{}\", 0); }\n")
add_custom_command(OUTPUT fmt.o DEPENDS "${CMAKE_CURRENT_BINARY_DIR}/fmt.cpp"
  COMMAND "${KERNKEEP_AARCH64_CXX}" ${flags} -DFMT_HEADER_ONLY -c fmt.cpp VERBATIM)

# Sets `batches` to names of lists of the target's sources: one for each source with definitions of its
# own, and one for the rest.
macro(sort_into_batches target)
  set(batches "")
  get_target_property(folder ${target} SOURCE_DIR)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY "${folder}")
    get_property(defines SOURCE "${source}" TARGET_DIRECTORY ${target} PROPERTY COMPILE_DEFINITIONS)
    set(stem rest)
    if(defines)
      cmake_path(GET source STEM stem)
    endif()
    list(APPEND ${target}_${stem} "${source}")
    list(APPEND batches ${target}_${stem})
  endforeach()
  list(REMOVE_DUPLICATES batches)
endmacro()

set(objects "${CMAKE_CURRENT_BINARY_DIR}/fmt.o")
foreach(target IN LISTS layers ITEMS kernkeep_oracle print_fingerprints)
  sort_into_batches(${target})
  foreach(batch IN LISTS batches)
    list(GET ${batch} 0 first)
    get_property(defines SOURCE "${first}" TARGET_DIRECTORY ${target} PROPERTY COMPILE_DEFINITIONS)
    list(FILTER defines EXCLUDE REGEX "^\\$<")
    list(TRANSFORM defines PREPEND -D)
    list(JOIN ${batch} "\"\n#include \"" files)
    set(source "${CMAKE_CURRENT_BINARY_DIR}/${batch}.cpp")
    file(CONFIGURE OUTPUT "${source}" CONTENT "#include \"@files@\"\n" @ONLY)
    set(object "${CMAKE_CURRENT_BINARY_DIR}/${batch}.o")
    set(includes "$<FILTER:$<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>,EXCLUDE,^/usr/include$>")
    add_custom_command(OUTPUT "${object}" DEPENDS "${source}" ${${batch}} "${common}.gch" DEPFILE "${object}.d"
      COMMAND "${KERNKEEP_AARCH64_CXX}" ${flags} ${defines} -include "${common}"
              "-I$<JOIN:${includes},;-I>" -MMD -MF "${object}.d" -c "${source}" -o "${object}"
      COMMAND_EXPAND_LISTS VERBATIM)
    list(APPEND objects "${object}")
  endforeach()
endforeach()

add_custom_command(OUTPUT print_fingerprints.aarch64 DEPENDS ${objects}
  COMMAND "${KERNKEEP_AARCH64_CXX}" ${objects} -no-pie -Wl,--unresolved-symbols=ignore-in-object-files
          -o print_fingerprints.aarch64 VERBATIM)
add_custom_target(print_fingerprints_aarch64 DEPENDS print_fingerprints.aarch64)
add_dependencies(print_fingerprints_aarch64 print_fingerprints)
kernkeep_label(qemu print_fingerprints_aarch64)

execute_process(COMMAND "${KERNKEEP_AARCH64_CXX}" -print-file-name=libc.so.6
  OUTPUT_VARIABLE libc OUTPUT_STRIP_TRAILING_WHITESPACE)
get_filename_component(root "${libc}/../.." ABSOLUTE)

# The cross build is left out of `all`, so a test makes sure of it.
add_test(NAME qemu.build
  COMMAND "${CMAKE_COMMAND}" --build "${PROJECT_BINARY_DIR}" --target print_fingerprints_aarch64)
add_test(NAME qemu.same_bits COMMAND sh -ec [[
    host=$1 qemu=$2 root=$3; shift 3
    "$host" "$@" > host.txt
    "$qemu" -L "$root" print_fingerprints.aarch64 "$@" > aarch64.txt
    test -s host.txt
    diff host.txt aarch64.txt]]
  sh $<TARGET_FILE:print_fingerprints> "${KERNKEEP_QEMU_AARCH64}" "${root}" "${KERNKEEP_TEST_KERNELS}"
  "${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_LIBEXECDIR}/kernkeep/kernkeep-jit")
set_tests_properties(qemu.build PROPERTIES LABELS qemu FIXTURES_SETUP aarch64 RUN_SERIAL ON)
set_tests_properties(qemu.same_bits PROPERTIES LABELS qemu FIXTURES_REQUIRED aarch64 TIMEOUT 900)
