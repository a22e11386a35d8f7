# Run at build time. Writes system_files.cpp, which puts into the worker all that comes from the
# system and so seldom changes, and its digest. INPUTS names a file that says where all that is.
cmake_minimum_required(VERSION 3.22)
include("${CMAKE_CURRENT_LIST_DIR}/Embed.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/CHeaders.cmake")
include("${INPUTS}")

# Embeds the C headers `names`, and those of Linux that they lead to.
function(embed_c_headers mount directories names)
  while(names)
    set(next "")
    foreach(name IN LISTS names)
      foreach(directory IN LISTS directories)
        if(NOT DEFINED "seen ${name}" AND EXISTS "${directory}/${name}")
          set("seen ${name}" ON)
          list(APPEND found "${mount}/${name} ${directory}/${name}")
          file(STRINGS "${directory}/${name}" lines REGEX "include *[<\"](linux|asm|asm-generic)/")
          string(REGEX MATCHALL "(linux|asm|asm-generic)/[A-Za-z0-9_/-]+\\.h" lines "${lines}")
          list(APPEND next ${lines})
        endif()
      endforeach()
    endforeach()
    set(names "${next}")
  endwhile()
  set(files ${files} ${found} PARENT_SCOPE)
endfunction()

# Embeds a library or an object file, less its debug information.
function(embed_binary mount path)
  get_filename_component(name "${path}" NAME)
  set(copy "${CMAKE_BINARY_DIR}/binaries${mount}")
  file(MAKE_DIRECTORY "${copy}")
  execute_process(COMMAND "${objcopy}" --strip-debug "${path}" "${copy}/${name}" COMMAND_ERROR_IS_FATAL ANY)
  set(files ${files} "${mount}/${name} ${copy}/${name}" PARENT_SCOPE)
endfunction()

# Clang's headers, less those for other architectures and languages.
file(GLOB names RELATIVE "${llvm_header_dir}" "${llvm_header_dir}/*.h")
list(FILTER names EXCLUDE REGEX "^(__clang_|opencl|hlsl|omp|ISO_Fortran|altivec|htm|hexagon|hvx|\
riscv|sifive|andes|s390|vecintrin|velintrin|wasm|msa|lsx|lasx|larch|amdgpu|nvptx|spirv|gpu|\
arm_(mve|cde|cmse|sme|sve|neon_sve))")
set(files "${own_files}")
kernkeep_embed(files /clang/include "${llvm_header_dir}" ${names})

foreach(architecture IN LISTS architectures)
  set(mount /${architecture}-unknown-linux-gnu)
  set(c_directories "")
  set(c_names ${c_headers})
  foreach(directory IN LISTS ${architecture}_directories)
    if(directory MATCHES "/c\\+\\+(/|$)")
      file(GLOB_RECURSE names RELATIVE "${directory}" "${directory}/*")
      list(FILTER names EXCLUDE REGEX
        "^(ext/pb_ds|parallel|tr2|experimental|[^/]*-linux[^/]*|32|x32)/|\\.gch")
      kernkeep_embed(files ${mount}/c++ "${directory}" ${names})
    elseif(EXISTS "${directory}/features.h" OR EXISTS "${directory}/bits/types.h"
           OR EXISTS "${directory}/linux/errno.h")
      list(APPEND c_directories "${directory}")
      if(EXISTS "${directory}/bits/types.h" AND NOT DEFINED ${architecture}_has_bits)
        set(${architecture}_has_bits ON)
        file(GLOB names RELATIVE "${directory}" "${directory}/bits/*.h" "${directory}/bits/*/*.h"
          "${directory}/gnu/*.h" "${directory}/sys/*.h")
        list(APPEND c_names ${names})
      endif()
    endif()
  endforeach()
  embed_c_headers(${mount}/usr/include "${c_directories}" "${c_names}")

  foreach(library IN LISTS ${architecture}_libraries)
    embed_binary(${mount}/usr/lib "${library}")
  endforeach()
endforeach()

if(openmp_library)
  list(APPEND files "/clang/include/omp.h ${openmp_header}" "/openmp/libomp.so.5 ${openmp_library}")
endif()

kernkeep_write_embedding(system_files files)
file(WRITE system_files.txt "${digest}")
list(FILTER paths EXCLUDE REGEX "/binaries/")
list(TRANSFORM paths REPLACE "[ #]" "\\\\\\0")
list(JOIN paths " \\\n  " paths)
file(WRITE system_files.d "system_files.cpp: ${paths}\n")
