# The worker is built the same way in every build type: its time is spent in LLVM.
foreach(type DEBUG RELEASE RELWITHDEBINFO MINSIZEREL)
  set(CMAKE_CXX_FLAGS_${type} "")
endforeach()

# Its own copies of the recipe's decoder, because the library's may be built with sanitizers.
set(decoder cpu.cpp error.cpp identity.cpp key.cpp spelling.cpp target.cpp)
list(TRANSFORM decoder PREPEND "${PROJECT_SOURCE_DIR}/cachekey/")
set(stamped "${stamp_dir}/toolchain.cpp" "${stamp_dir}/profile_files.cpp")
set_source_files_properties(${stamped} "${stamp_dir}/system_files.cpp" PROPERTIES GENERATED ON)

# The compiler is linked twice, since the worker holds headers that it has precompiled itself.
add_library(kernkeep_compiler OBJECT ${worker_sources} ${decoder} "${profiles_source}"
  "${stamp_dir}/system_files.cpp")
add_dependencies(kernkeep_compiler kernkeep_stamp)
add_executable(kernkeep_make_preludes make_preludes.cpp)
set(declarations "")
set(calls "")
foreach(prelude cmath ${profiles})
  add_custom_command(OUTPUT ${prelude}_prelude.cpp
    COMMAND "${CMAKE_COMMAND}" "-DMAKER=$<TARGET_FILE:kernkeep_make_preludes>" -DPRELUDE=${prelude}
            "-DINPUTS=${stamp_dir}/inputs.cmake" -P "${scripts}/Preludes.cmake"
    DEPENDS kernkeep_make_preludes "${scripts}/Preludes.cmake" ${${prelude}_inputs}
    COMMENT "Precompiling the prelude ${prelude}" VERBATIM)
  list(APPEND stamped ${prelude}_prelude.cpp)
  string(APPEND declarations "EmbeddedFiles ${prelude}_prelude();\n")
  string(APPEND calls ", ${prelude}_prelude()")
endforeach()
file(CONFIGURE OUTPUT all_files.cpp CONTENT [[
#include "jit/worker/embedded.hpp"
namespace kernkeep::inline v1::worker {
${declarations}std::span<const EmbeddedFiles> all_files() {
  static const EmbeddedFiles lists[] = {system_files(), profile_files()${calls}};
  return lists;
}
}
]])
add_executable(kernkeep-jit job.cpp main.cpp cc/assembler.cpp cc/driver.cpp cc/linker.cpp cc/options.cpp
  cc/front_end.cpp "${CMAKE_CURRENT_BINARY_DIR}/all_files.cpp" ${stamped})
# These change with the reductions or are generated, and are quick to compile alone.
set_property(SOURCE ${stamped} "${stamp_dir}/system_files.cpp" "${CMAKE_CURRENT_BINARY_DIR}/all_files.cpp"
  "${CMAKE_CURRENT_BINARY_DIR}/other_targets.cpp" "${profiles_source}" PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
set_property(SOURCE main.cpp PROPERTY COMPILE_DEFINITIONS "KERNKEEP_VERSION=\"${PROJECT_VERSION}\"")

set_target_properties(kernkeep_make_preludes PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
set_target_properties(kernkeep-jit PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY "$<1:${worker_dir}>" INSTALL_RPATH_USE_LINK_PATH ON)
foreach(target kernkeep_compiler kernkeep_make_preludes kernkeep-jit)
  kernkeep_conventions(${target})
  set_target_properties(${target} PROPERTIES
    POSITION_INDEPENDENT_CODE OFF INTERPROCEDURAL_OPTIMIZATION OFF)
endforeach()
target_link_libraries(kernkeep_make_preludes PRIVATE kernkeep_compiler)
target_link_libraries(kernkeep-jit PRIVATE kernkeep_compiler)

target_include_directories(kernkeep_compiler PUBLIC
  "${PROJECT_BINARY_DIR}/layers/jit" "${PROJECT_BINARY_DIR}/layers/cachekey"
  "${profiles_include_root}")
target_include_directories(kernkeep_compiler SYSTEM PUBLIC "${llvm_include_dir}"
  "${KERNKEEP_XXHASH_INCLUDE_DIR}")
target_compile_options(kernkeep_compiler PUBLIC -O2 -DNDEBUG -fno-sanitize=all)
target_link_options(kernkeep_compiler PUBLIC -fno-sanitize=all -s LINKER:--gc-sections)
target_link_libraries(kernkeep_compiler PUBLIC kernkeep_headers fmt::fmt-header-only)
# LLVM may be built without RTTI, and GCC sees faults in its inlined headers that are not there.
set_source_files_properties(frontend.cpp inline_all.cpp vector_calls.cpp cc/driver.cpp cc/front_end.cpp
  PROPERTIES COMPILE_OPTIONS "-fno-rtti;-Wno-nonnull;-O1" SKIP_UNITY_BUILD_INCLUSION ON)

include(CheckLinkerFlag)
foreach(linker lld gold)
  check_linker_flag(CXX -fuse-ld=${linker} KERNKEEP_HAS_${linker})
  if(KERNKEEP_HAS_${linker})
    target_link_options(kernkeep_compiler PUBLIC -fuse-ld=${linker})
    break()
  endif()
endforeach()

# Written in one piece, the worker stays in large pages of the file cache, which Linux can map whole
# at this alignment. Otherwise a fifth of a short compile goes to page faults.
if(KERNKEEP_HAS_lld)
  target_link_options(kernkeep-jit PRIVATE LINKER:--no-mmap-output-file LINKER:-z,max-page-size=0x200000)
endif()

if(llvm_is_static)
  # LLD registers every back end that LLVM was built with. Empty stand-ins keep the others out,
  # along with the time that their options take to register at each start.
  set(stand_ins "extern \"C\" void kernkeep_no_solver() { __builtin_trap(); }\n")
  foreach(target IN LISTS llvm_other_targets)
    foreach(part TargetInfo Target TargetMC AsmPrinter AsmParser)
      string(APPEND stand_ins "extern \"C\" void LLVMInitialize${target}${part}() {}\n")
    endforeach()
  endforeach()
  file(CONFIGURE OUTPUT other_targets.cpp CONTENT "${stand_ins}")
  target_sources(kernkeep_compiler PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/other_targets.cpp")
  set_property(SOURCE frontend.cpp PROPERTY COMPILE_DEFINITIONS KERNKEEP_STATIC_LLVM)
  target_link_libraries(kernkeep_compiler PUBLIC -Wl,--start-group ${llvm_libraries} -Wl,--end-group)
  # Distributions build LLVM to call Z3, for one option of Clang's static analyser. LLVM 22 also
  # keeps a function that prints its models for a debugger.
  foreach(symbol _ZN4llvm14CreateZ3SolverEv Z3_model_to_string)
    target_link_options(kernkeep-jit PRIVATE LINKER:--defsym=${symbol}=kernkeep_no_solver)
  endforeach()

  # With no relocations to apply and no libraries to find, it starts several times sooner.
  check_linker_flag(CXX "-static;-Wl,-lz,-lzstd" KERNKEEP_HAS_STATIC_SYSTEM)
  target_link_options(kernkeep_compiler PUBLIC $<IF:$<BOOL:${KERNKEEP_HAS_STATIC_SYSTEM}>,-static,-no-pie>)
else()
  target_link_libraries(kernkeep_compiler PUBLIC ${llvm_libraries})
endif()

kernkeep_ask_llvm("${KERNKEEP_LLVM_CONFIG}" "--link-static;--system-libs;support" system_libraries)
foreach(library z zstd)
  if(NOT system_libraries OR system_libraries MATCHES "(-l|/lib)${library}([ .]|$)")
    target_link_libraries(kernkeep_compiler PUBLIC ${library})
  endif()
endforeach()
target_link_libraries(kernkeep_compiler PUBLIC Threads::Threads ${CMAKE_DL_LIBS})
