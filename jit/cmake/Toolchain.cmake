# Gathers all that shapes an object, and has Stamp.cmake turn it into the toolchain's identity.
# Sets worker_sources, and the rule for toolchain.cpp and embedded.cpp.

set(headers "")
set(header_names "")
macro(kernkeep_embed directory mount)
  foreach(name IN ITEMS ${ARGN})
    list(APPEND headers "${directory}/${name}")
    list(APPEND header_names "${mount}/${name}")
  endforeach()
endmacro()

# Clang's headers, less those for other architectures and languages.
file(GLOB names RELATIVE "${llvm_header_dir}" "${llvm_header_dir}/*.h")
list(FILTER names EXCLUDE REGEX "^(__clang_|opencl|hlsl|omp|ISO_Fortran|altivec|htm|hexagon|hvx|\
riscv|sifive|andes|s390|vecintrin|velintrin|wasm|msa|lsx|lasx|larch|amdgpu|nvptx|spirv|gpu|\
arm_(mve|cde|cmse|sme|sve|neon_sve))")
kernkeep_embed("${llvm_header_dir}" /clang ${names})

set(directory "${CMAKE_CURRENT_SOURCE_DIR}/headers")
file(GLOB_RECURSE names CONFIGURE_DEPENDS RELATIVE "${directory}" "${directory}/*")
list(FILTER names EXCLUDE REGEX "(^|/)\\.|~$")
kernkeep_embed("${directory}" /include ${names})

set(directory "${PROJECT_SOURCE_DIR}/runtime/reduce/kernels")
file(GLOB_RECURSE names CONFIGURE_DEPENDS RELATIVE "${directory}" "${directory}/*.hpp")
kernkeep_embed("${directory}" /include/kernkeep/kernels ${names})

set(script "${PROJECT_SOURCE_DIR}/runtime/reduce/codegen/Vocabulary.cmake")
list(TRANSFORM names PREPEND "${directory}/")
add_custom_command(OUTPUT reduction DEPENDS "${script}" ${names}
  COMMAND "${CMAKE_COMMAND}" "-DKERNELS=${directory}" -DOUTPUT=reduction -P "${script}" VERBATIM)
kernkeep_embed("${CMAKE_CURRENT_BINARY_DIR}" /include/kernkeep reduction)

set(worker_sources arguments.cpp build.cpp elf.cpp frontend.cpp imports.cpp job.cpp main.cpp)
list(TRANSFORM worker_sources PREPEND "${CMAKE_CURRENT_SOURCE_DIR}/worker/")
list(APPEND worker_sources "${CMAKE_CURRENT_SOURCE_DIR}/options.cpp")
set(sources ${worker_sources} "${PROJECT_SOURCE_DIR}/cachekey/targets.hpp"
  "${CMAKE_CURRENT_SOURCE_DIR}/protocol.hpp" "${CMAKE_CURRENT_SOURCE_DIR}/source_names.hpp")

file(CONFIGURE OUTPUT inputs.cmake @ONLY CONTENT [=[
set(llvm_version @llvm_version@)
set(llvm_digest @llvm_digest@)
set(sources [[@sources@]])
set(headers [[@headers@]])
set(header_names [[@header_names@]])
]=])
add_custom_command(OUTPUT toolchain.cpp toolchain.txt embedded.cpp
  COMMAND "${CMAKE_COMMAND}" -DINPUTS=inputs.cmake -P "${CMAKE_CURRENT_LIST_DIR}/Stamp.cmake"
  DEPENDS "${CMAKE_CURRENT_LIST_DIR}/Stamp.cmake" "${CMAKE_CURRENT_BINARY_DIR}/inputs.cmake"
          ${sources} ${headers}
  COMMENT "Stamping the toolchain" VERBATIM)
add_custom_target(kernkeep_stamp DEPENDS toolchain.cpp toolchain.txt embedded.cpp)
