# The worker is built the same way in every build type: its time is spent in LLVM.
foreach(type DEBUG RELEASE RELWITHDEBINFO MINSIZEREL)
  set(CMAKE_CXX_FLAGS_${type} "")
endforeach()

# Its own copies of the recipe's decoder, because the library's may be built with sanitizers.
set(decoder cpu.cpp error.cpp identity.cpp spelling.cpp target.cpp)
list(TRANSFORM decoder PREPEND "${PROJECT_SOURCE_DIR}/cachekey/")
set(stamped "${stamp_dir}/toolchain.cpp" "${stamp_dir}/embedded.cpp")
set_source_files_properties(${stamped} PROPERTIES GENERATED ON)

add_executable(kernkeep-jit ${worker_sources} ${decoder} ${stamped})
add_dependencies(kernkeep-jit kernkeep_stamp)
kernkeep_conventions(kernkeep-jit)
set_target_properties(kernkeep-jit PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY "$<1:${worker_dir}>" POSITION_INDEPENDENT_CODE OFF
  INTERPROCEDURAL_OPTIMIZATION OFF INSTALL_RPATH_USE_LINK_PATH ON)
target_include_directories(kernkeep-jit PRIVATE
  "${PROJECT_BINARY_DIR}/layers/jit" "${PROJECT_BINARY_DIR}/layers/cachekey")
target_include_directories(kernkeep-jit SYSTEM PRIVATE "${llvm_include_dir}")
target_compile_options(kernkeep-jit PRIVATE -O2 -DNDEBUG -fno-sanitize=all)
target_link_options(kernkeep-jit PRIVATE -fno-sanitize=all -s LINKER:--gc-sections)
target_link_libraries(kernkeep-jit PRIVATE kernkeep_headers fmt::fmt-header-only)
# LLVM may be built without RTTI, and GCC sees faults in its inlined headers that are not there.
set_source_files_properties(frontend.cpp PROPERTIES COMPILE_OPTIONS "-fno-rtti;-Wno-nonnull")

include(CheckLinkerFlag)
foreach(linker lld gold)
  check_linker_flag(CXX -fuse-ld=${linker} KERNKEEP_HAS_${linker})
  if(KERNKEEP_HAS_${linker})
    target_link_options(kernkeep-jit PRIVATE -fuse-ld=${linker})
    break()
  endif()
endforeach()

if(llvm_is_static)
  # LLD registers every back end that LLVM was built with. Empty stand-ins keep the others out,
  # along with the time that their options take to register at each start.
  set(stand_ins "")
  foreach(target IN LISTS llvm_other_targets)
    foreach(part TargetInfo Target TargetMC AsmPrinter AsmParser)
      string(APPEND stand_ins "extern \"C\" void LLVMInitialize${target}${part}() {}\n")
    endforeach()
  endforeach()
  file(CONFIGURE OUTPUT other_targets.cpp CONTENT "${stand_ins}")
  target_sources(kernkeep-jit PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/other_targets.cpp")
  set_property(SOURCE frontend.cpp PROPERTY COMPILE_DEFINITIONS KERNKEEP_STATIC_LLVM)
  target_link_libraries(kernkeep-jit PRIVATE -Wl,--start-group ${llvm_libraries} -Wl,--end-group)

  # With no relocations to apply and no libraries to find, it starts several times sooner.
  check_linker_flag(CXX "-static;-Wl,-lz,-lzstd" KERNKEEP_HAS_STATIC_SYSTEM)
  target_link_options(kernkeep-jit PRIVATE $<IF:$<BOOL:${KERNKEEP_HAS_STATIC_SYSTEM}>,-static,-no-pie>)
else()
  target_link_libraries(kernkeep-jit PRIVATE ${llvm_libraries})
endif()

kernkeep_ask_llvm("${KERNKEEP_LLVM_CONFIG}" "--link-static;--system-libs;support" system_libraries)
foreach(library z zstd)
  if(NOT system_libraries OR system_libraries MATCHES "(-l|/lib)${library}([ .]|$)")
    target_link_libraries(kernkeep-jit PRIVATE ${library})
  endif()
endforeach()
target_link_libraries(kernkeep-jit PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
